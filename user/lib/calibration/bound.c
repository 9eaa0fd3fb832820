// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <sys/param.h>

#include "lib/calibration/bound.h"

/* A bound is this many times the error that was measured. */
#define SAFETY 2

static uint64_t per_entry_of(const struct workload *workload, const struct runs *runs)
{
	/* Some timers go off while the thread is in the kernel. */
	uint64_t entries = workload->timed ? TRIAL_TIMERS / 2 : workload->laps * workload->entries;

	return entries ? SAFETY * howmany((uint64_t)llabs(runs->worst), entries) : 0;
}

/*
 * A program may consist of nothing but the instruction that is to blame. Where interrupts miscount,
 * an error that only some runs have is put down to them.
 */
static uint64_t per_million_of(const struct workload *workload, const struct runs *runs,
			       bool interrupts_miscount)
{
	uint64_t suspects = (uint64_t)workload->laps * workload->suspects, bound;
	int64_t error = interrupts_miscount ? runs->best : runs->worst;

	if (!suspects)
		return 0;
	bound = SAFETY * howmany((uint64_t)llabs(error) * MILLION, suspects);
	return error > 0 ? MIN(bound, ANY_OVERCOUNT) : bound;
}

static bool is_dead(const struct model_errors *errors)
{
	const struct workload *plain = &workloads[WORKLOAD_PLAIN];

	return errors->of[WORKLOAD_PLAIN].best < -(int64_t)plain->laps * plain->instructions / 2;
}

bool set_bound(struct ibudget_calibration *counter, const struct model_errors *errors)
{
	const struct runs *interrupts = &errors->of[WORKLOAD_INTERRUPTS];
	uint64_t per_entry = SAFETY, per_million = 0;

	for (unsigned int kind = 0; kind < nr_workloads; kind++) {
		const struct workload *workload = &workloads[kind];
		const struct runs *runs = &errors->of[kind];

		per_entry = MAX(per_entry, per_entry_of(workload, runs));
		per_million = MAX(per_million, per_million_of(workload, runs, interrupts->worst));
	}
	counter->error_per_entry = per_entry;
	counter->error_per_million = per_million;
	return !is_dead(errors) && MAX(per_entry, per_million) <= IBUDGET_MAX_ERROR;
}
