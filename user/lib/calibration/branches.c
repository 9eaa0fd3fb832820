// SPDX-License-Identifier: LGPL-2.1
#include <sys/param.h>

#include <linux/ibudget_models.h>

#include "lib/calibration/branches.h"
#include "lib/calibration/cores.h"
#include "lib/calibration/skids.h"

/* Fewer than for a model: there is no weight to find, and no bound. */
#define BRANCH_ROUNDS 2
/* The few longest of the samples may be from a rare tail, which the usual margin is not for. */
#define USUAL_SHARE 0.9

/* Most events that are not this CPU's count nothing, which a single short run shows. */
static bool counts_anything(struct meter meter)
{
	const struct workload *workload = &workloads[WORKLOAD_BRANCHES];
	int64_t error = 0;
	bool is_dead = !meter_open(&meter) || (meter_count(&meter, workload, 1, &error) &&
					       error < -(int)workload->branches);

	meter_close(&meter);
	return !is_dead;
}

static bool counts_after_pause(struct meter meter)
{
	meter_outlast_pause(&meter);
	return counts_anything(meter);
}

static bool is_exact(struct branch_trial *trial, const struct meter *meter)
{
	bool passed;

	if (!counts_anything(*meter) && !(this_cpu()->is_virtual && counts_after_pause(*meter)))
		return false;
	*trial = (struct branch_trial){ .event = meter->branches };
	passed = model_errors_prove(&trial->errors, meter, BRANCH_ROUNDS);
	trial->is_interrupted = !trial->errors.finished;
	return passed;
}

static struct branch_calibration with_margins(struct branch_trial *trial, const struct meter *meter)
{
	const struct family_branches *least = &this_cpu()->family->branches;
	uint64_t samples[SKID_SAMPLES], usual;
	struct skids skids = { samples, .count = SKID_SAMPLES };

	trial->is_interrupted = !skids_measure(&skids, meter);
	if (trial->is_interrupted)
		return (struct branch_calibration){ 0 };
	trial->skid = skids_at(&skids, 1);
	if (trial->skid == METER_MAX_SKID)
		return (struct branch_calibration){ 0 };
	usual = skids_at(&skids, USUAL_SHARE);
	return (struct branch_calibration){
		.event = meter->branches,
		.margin = MAX(least->margin, usual + usual / 8),
		.safe_margin = MAX(least->safe_margin, skids_cover(&skids)),
	};
}

struct branch_calibration branches_calibrate(struct branch_trial *trial, unsigned int pmu,
					     char *memory)
{
	unsigned int events = this_cpu()->family->branches.events & possible_branch_events;

	for (int event = IBUDGET_BRANCHES_STEPPED + 1; event < IBUDGET_NR_BRANCH_EVENTS; event++) {
		struct meter meter = meter_for_branches(event, pmu, memory);

		if ((events & 1U << event) && is_exact(trial, &meter))
			return with_margins(trial, &meter);
	}
	return (struct branch_calibration){ 0 };
}
