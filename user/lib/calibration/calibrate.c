// SPDX-License-Identifier: LGPL-2.1
#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>

#include "lib/calibration/apart.h"
#include "lib/calibration/calibrate.h"
#include "lib/calibration/cores.h"
#include "lib/calibration/skids.h"
#include "lib/calibration/stops.h"

/* Enough for a short workload to have a run that no interrupt falls into. */
#define RUNS_TO_SETTLE 6
#define GLANCE_LAPS 4

struct bench {
	struct experiment *experiment;
	char *memory;
	unsigned int pmu;
	unsigned int weight; /* what one page fault adds: 1 on every CPU that has been published */
};

static struct meter meter_of(const struct bench *bench, enum ibudget_model model)
{
	struct ibudget_calibration counter = {
		.model = model,
		.weight = model == IBUDGET_MODEL_PLAIN ? 0 : bench->weight,
		.pmu = bench->pmu,
	};

	return meter_for(&counter, bench->memory);
}

/* Returns whether the model is exact. */
static bool try_model(const struct bench *bench, enum ibudget_model model)
{
	struct experiment *experiment = bench->experiment;
	struct model_errors *errors = &experiment->models[model];
	struct meter meter = meter_of(bench, model);

	if (model != IBUDGET_MODEL_PLAIN &&
	    !(this_cpu()->family->corrections & possible_models & 1U << model))
		return false;
	experiment->strayed = model_errors_prove(errors, &meter, ROUNDS) && errors->failures;
	/* perf may also refuse the event altogether. */
	experiment->interrupted |= !errors->finished && meter_open(&meter);
	meter_close(&meter);
	return errors->finished && (!errors->failures || experiment->strayed);
}

/* An event that does not follow the interrupts counts something else, of which nothing is known. */
static bool corrects(const struct model_errors *errors, const struct model_errors *plain)
{
	int64_t left = llabs(errors->of[WORKLOAD_INTERRUPTS].worst);

	return errors->finished && 4 * left < llabs(plain->of[WORKLOAD_INTERRUPTS].worst);
}

static uint64_t total_error(const struct model_errors *errors)
{
	uint64_t total = 0;

	for (unsigned int kind = 0; kind < nr_workloads; kind++)
		total += llabs(errors->of[kind].best);
	return total;
}

static enum ibudget_model best_so_far(const struct model_errors *models)
{
	enum ibudget_model best = IBUDGET_MODEL_PLAIN;

	for (int model = best + 1; model < IBUDGET_NR_MODELS; model++) {
		if (corrects(&models[model], &models[IBUDGET_MODEL_PLAIN]) &&
		    total_error(&models[model]) < total_error(&models[best]))
			best = model;
	}
	return best;
}

static void adopt(const struct bench *bench, enum ibudget_model model)
{
	struct ibudget_calibration *counter = &bench->experiment->result.counter;

	*counter = meter_of(bench, model).calibration;
	counter->min_period = this_cpu()->family->min_period ?: METER_MIN_PERIOD;
}

static bool errs_only_if_avoidable(const struct model_errors *errors)
{
	for (unsigned int kind = 0; kind < nr_workloads; kind++) {
		const struct runs *runs = &errors->of[kind];

		if (runs->failures &&
		    !(workloads[kind].is_avoidable && runs->best > 0 && runs->worst > 0))
			return false;
	}
	return errors->failures;
}

/* No model is exact. More rounds may show the best to be worse than another. */
static bool settle_for_best(const struct bench *bench)
{
	struct calibration *result = &bench->experiment->result;
	struct model_errors *models = bench->experiment->models, *errors;
	enum ibudget_model model;
	struct meter meter;

	do {
		model = best_so_far(models);
		meter = meter_of(bench, model);
		errors = &models[model];
	} while (errors->rounds < ROUNDS && model_errors_run_rounds(errors, &meter, 1));
	for (unsigned int kind = 0; kind < nr_workloads; kind++) {
		if (workloads[kind].suspects && errors->of[kind].best)
			model_errors_repeat(errors, &meter, kind, RUNS_TO_SETTLE);
		result->miscounted |= (errors->of[kind].best != 0) << kind;
	}
	result->errs_only_if_avoidable = errs_only_if_avoidable(errors);
	adopt(bench, model);
	return errors->finished && set_bound(&result->counter, errors);
}

static bool measure_weight(struct bench *bench)
{
	struct model_errors *plain = &bench->experiment->models[IBUDGET_MODEL_PLAIN];
	struct meter meter = meter_of(bench, IBUDGET_MODEL_PLAIN);
	const struct runs *faults = &plain->of[WORKLOAD_FAULTS];

	if (!model_errors_repeat(plain, &meter, WORKLOAD_FAULTS, ROUNDS - 1))
		return false;
	bench->weight =
		MIN(MAX(faults->best / workloads[WORKLOAD_FAULTS].laps, 1), IBUDGET_MAX_WEIGHT);
	return true;
}

static bool choose_model(struct bench *bench)
{
	for (int model = IBUDGET_MODEL_PLAIN; model < IBUDGET_NR_MODELS; model++) {
		if (try_model(bench, model)) {
			adopt(bench, model);
			bench->experiment->interrupted = false;
			return true;
		}
		if (model == IBUDGET_MODEL_PLAIN && !measure_weight(bench))
			return false;
	}
	return settle_for_best(bench);
}

static bool measure_skid(const struct bench *bench)
{
	struct calibration *result = &bench->experiment->result;
	struct meter meter = meter_of(bench, IBUDGET_MODEL_PLAIN);
	uint64_t samples[SKID_SAMPLES];
	struct skids skids = { samples, .count = SKID_SAMPLES };

	if (!skids_measure(&skids, &meter))
		return false;
	result->skid = skids_at(&skids, 1);
	result->margin = MAX(this_cpu()->family->margin ?: LARGEST_MARGIN, skids_cover(&skids));
	return true;
}

static bool attempt_on(struct experiment *experiment, char *memory, unsigned int pmu)
{
	struct ibudget_calibration *counter = &experiment->result.counter;
	const struct family *family = this_cpu()->family;
	bool is_doubted = experiment->speclockmap || family->doubt == DOUBT_MISCOUNTS;
	struct bench bench = { experiment, memory, .pmu = pmu };

	*experiment = (struct experiment){ .speclockmap = experiment->speclockmap };
	if (!choose_model(&bench) || !measure_skid(&bench))
		return false;
	if (is_doubted)
		counter->error_per_million = MAX(counter->error_per_million, ANY_OVERCOUNT);
	experiment->result.errs_only_if_avoidable &= !is_doubted && !family->error_per_entry;
	counter->error_per_entry = MAX(counter->error_per_entry, family->error_per_entry);
	if (!experiment->speclockmap)
		experiment->result.branches =
			branches_calibrate(&experiment->branches, pmu, memory);
	experiment->interrupted |= experiment->branches.is_interrupted;
	experiment->succeeded = true;
	return true;
}

/* Linux 6.1 lets no event name one of Arm's PMUs, but its own choice may be the same. */
static bool attempt(struct experiment *experiment, char *memory)
{
	unsigned int pmu = cores_big()->pmu;

	return attempt_on(experiment, memory, pmu) || (pmu && attempt_on(experiment, memory, 0));
}

/* Other users of perf may have taken the counters of some CPUs only. */
static void attempt_everywhere(void *experiment, char *memory)
{
	cpu_set_t allowed, one;

	if (attempt(experiment, memory) || sched_getaffinity(0, sizeof(allowed), &allowed))
		return;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		if (CPU_ISSET(cpu, &allowed) && !sched_setaffinity(0, sizeof(one), &one) &&
		    attempt(experiment, memory))
			return;
	}
}

static void attempt_undisturbed(void *experiment, char *memory)
{
	with_hooks_on(attempt_everywhere, experiment, memory);
}

void calibration_allow_for_host(struct calibration *calibration)
{
	struct branch_calibration *branches = &calibration->branches;

	if (!this_cpu()->is_virtual || !calibration_is_known(&calibration->counter))
		return;
	calibration->counter.error_per_entry += HOST_ERROR;
	branches->untrusted_event = branches->event;
	branches->event = IBUDGET_BRANCHES_STEPPED;
}

struct experiment calibrate(bool speclockmap)
{
	struct experiment experiment = { .speclockmap = speclockmap };

	run_apart(attempt_undisturbed, &experiment);
	calibration_allow_for_host(&experiment.result);
	return experiment;
}

struct glance {
	const struct calibration *calibration;
	bool refuted;
};

/* A counter that has become better counts too: its user may just have followed a remedy. */
static bool refutes(struct meter *meter, const struct calibration *calibration, unsigned int kind)
{
	struct ibudget_calibration counter = calibration->counter;
	uint64_t length = (uint64_t)GLANCE_LAPS * workloads[kind].instructions;
	int64_t error;

	if (!meter_count(meter, &workloads[kind], GLANCE_LAPS, &error))
		return false;
	if (!error)
		return calibration->miscounted & 1U << kind;
	if (!workloads[kind].is_avoidable)
		counter = calibration_less_avoidable(calibration, counter);
	return (uint64_t)llabs(error) >
	       counter.error_per_entry * (GLANCE_LAPS + 1ULL) +
		       howmany((length + MAX(error, 0)) * counter.error_per_million, MILLION);
}

static void take_glance(void *context, char *memory)
{
	struct glance *glance = context;
	const struct calibration *calibration = glance->calibration;
	const struct ibudget_calibration *counter = &calibration->counter;
	struct meter meter = meter_for(counter, memory);

	if (!meter_open_quickly(&meter))
		return;
	for (unsigned int kind = 0; kind < nr_workloads && !glance->refuted; kind++) {
		if (workloads[kind].is_glanced)
			glance->refuted = refutes(&meter, calibration, kind);
	}
	meter_close(&meter);
}

bool calibration_is_refuted(const struct calibration *calibration)
{
	struct glance glance = { .calibration = calibration };

	run_apart(take_glance, &glance);
	return glance.refuted;
}
