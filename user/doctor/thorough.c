// SPDX-License-Identifier: GPL-2.0
#include "base/log.h"
#include "base/monotonic.h"
#include "base/number.h"
#include "doctor/thorough.h"
#include "lib/calibration/apart.h"

#define SKIDS_PER_SECOND 50
#define MAX_SKIDS 12000

struct skid_job {
	const struct calibration *calibration;
	enum ibudget_branch_event event;
	struct skids *skids;
	bool has_succeeded;
};

static void sample_skids(void *context, char *memory)
{
	struct skid_job *job = context;
	struct meter meter = meter_for_branches(job->event, job->calibration->counter.pmu, memory);

	job->has_succeeded = skids_measure(job->skids, &meter);
}

static struct skids measure_skids(const struct calibration *calibration,
				  enum ibudget_branch_event event, double seconds)
{
	unsigned int count =
		(unsigned int)CLAMP(seconds * SKIDS_PER_SECOND, SKID_SAMPLES, MAX_SKIDS);
	struct skids skids = { g_new(uint64_t, count), .count = count };
	struct skid_job job = { calibration, event, .skids = &skids };

	log_progress("measuring the skid of %s overflows", GROUPED(count));
	run_apart(sample_skids, &job);
	skids.count = job.has_succeeded ? count : 0;
	return skids;
}

static uint64_t sum_of(const struct thorough *thorough, enum finding finding)
{
	uint64_t sum = 0;

	for (unsigned int kind = 0; kind < nr_workloads; kind++) {
		for (int trial = 0; trial < NR_TRIAL_KINDS; trial++)
			sum += thorough->trials[kind].scores[trial].findings[finding];
	}
	return sum;
}

static void conclude(struct examination *exam, const struct thorough *thorough, const GError *error)
{
	uint64_t wrong = sum_of(thorough, FINDING_WRONG), all = 0;

	for (int finding = 0; finding < NR_FINDINGS; finding++)
		all += sum_of(thorough, finding);
	if (error)
		add_check(exam, "thorough", CHECK_FAILED, "report this as a bug", "%s",
			  error->message);
	else if (wrong)
		add_check(exam, "thorough", CHECK_FAILED,
			  "send this report to ibudget's developers",
			  "%s of %s results were wrong, and did not say so", GROUPED(wrong),
			  GROUPED(all));
	else
		add_check(exam, "thorough", CHECK_OK, NULL,
			  "%s of %s results were exact, and the others said that they were not",
			  GROUPED(sum_of(thorough, FINDING_EXACT)), GROUPED(all));
	exam->exact &= !error && !wrong;
}

static void run_round(struct thorough *thorough, GError **error)
{
	for (unsigned int kind = 0; kind < nr_workloads && !*error; kind++) {
		if (!thorough->trials[kind].workload)
			continue;
		log_progress("round %u: %s", thorough->rounds + 1, workloads[kind].name);
		trials_run_round(&thorough->trials[kind]);
	}
	thorough->rounds++;
}

static void run_trials(struct examination *exam, const struct calibration *calibration,
		       double deadline, struct thorough *thorough)
{
	g_autoptr(GError) error = NULL;

	for (unsigned int kind = 0; kind < nr_workloads; kind++) {
		if (workloads[kind].run)
			thorough->trials[kind] =
				(struct trials){ exam->handle, &error, &workloads[kind],
						 .calibration = calibration };
	}
	/* Stepping alone does the same each time. */
	do
		run_round(thorough, &error);
	while (!error && calibration && monotonic_seconds() < deadline);
	conclude(exam, thorough, error);
}

void examine_thoroughly(struct examination *exam, double seconds, struct thorough *thorough)
{
	const struct calibration *calibration =
		exam->experiment.succeeded ? &exam->experiment.result : NULL;
	const struct branch_calibration *branches = &exam->experiment.result.branches;
	enum ibudget_branch_event event = branches->event ?: branches->untrusted_event;
	double began = monotonic_seconds();

	if (calibration)
		thorough->instruction_skids =
			measure_skids(calibration, IBUDGET_BRANCHES_STEPPED, seconds);
	if (event)
		thorough->branch_skids = measure_skids(calibration, event, seconds);
	if (exam->handle)
		run_trials(exam, calibration, began + seconds, thorough);
	else
		add_check(exam, "thorough", CHECK_SKIPPED, NULL, "needs the device");
	log_progress_clear();
	thorough->seconds = monotonic_seconds() - began;
}
