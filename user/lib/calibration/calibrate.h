/* SPDX-License-Identifier: LGPL-2.1 */
/* Finds by experiment how to count exactly on this machine, and how late its overflows come. */
#ifndef IBUDGET_LIB_CALIBRATION_CALIBRATE_H
#define IBUDGET_LIB_CALIBRATION_CALIBRATE_H

#include <stdbool.h>
#include <stdint.h>

#include <linux/ibudget_models.h>

#include "lib/calibration/branches.h"

struct calibration {
	struct ibudget_calibration counter;
	uint64_t skid; /* the most that was seen, or METER_MAX_SKID if overflows never came */
	uint64_t margin;
	unsigned int miscounted; /* with no exact model, a bit for each workload that always errs */
	bool errs_only_if_avoidable; /* it is exact but for that workload, on which it counts too many */
	struct branch_calibration branches;
};

struct experiment {
	bool speclockmap;
	bool succeeded;
	bool interrupted; /* some model found no counter to spare, so it may be better than this */
	bool strayed; /* the model made one error, which no repeat has shown again */
	struct calibration result;
	struct model_errors models[IBUDGET_NR_MODELS];
	struct branch_trial branches;
};

/*
 * It fails if no CPU has a counter that is free and counts. With @speclockmap no model is exact,
 * since its errors are too rare to be met.
 */
struct experiment calibrate(bool speclockmap);
/* Turns what the workloads have shown into what holds under a hypervisor, if there is one. */
void calibration_allow_for_host(struct calibration *calibration);
/* A glance, for a counter that has changed since: a VM may move, and an MSR be rewritten. */
bool calibration_is_refuted(const struct calibration *calibration);

/* False for that of a run that has no counter. */
static inline bool calibration_is_known(const struct ibudget_calibration *counter)
{
	return counter->min_period;
}

static inline bool calibration_has_host(const struct ibudget_calibration *counter)
{
	return counter->error_per_entry >= HOST_ERROR;
}

/* As the workloads have found it. That holds for a count that another run agrees with. */
static inline struct ibudget_calibration calibration_less_host(struct ibudget_calibration counter)
{
	counter.error_per_entry %= HOST_ERROR;
	return counter;
}

/* @counter, which is from @calibration, for code that lacks the avoidable workload's instructions. */
static inline struct ibudget_calibration
calibration_less_avoidable(const struct calibration *calibration,
			   struct ibudget_calibration counter)
{
	if (!calibration->errs_only_if_avoidable)
		return counter;
	counter.error_per_entry = calibration_has_host(&counter) ? HOST_ERROR : 0;
	counter.error_per_million = 0;
	return counter;
}

static inline bool calibration_is_exact(const struct calibration *calibration)
{
	return !calibration->counter.error_per_entry && !calibration->counter.error_per_million;
}

#endif
