/* SPDX-License-Identifier: GPL-2.0 */
/* Finds by experiment how to count exactly on this machine, and how late its overflows come. */
#ifndef IBUDGET_CLI_CALIBRATE_H
#define IBUDGET_CLI_CALIBRATE_H

#include <stdbool.h>
#include <stdint.h>

#include <linux/ibudget_models.h>

#include "workload.h"

struct calibration {
	struct ibudget_calibration counter;
	uint64_t skid; /* the most that was seen, or METER_MAX_SKID if an overflow never came */
	uint64_t margin;
	unsigned int miscounted; /* with no exact model, a bit for each workload that always errs */
};

/* How a model did: for each workload, its errors of the least and the greatest size. */
struct trial {
	bool finished;
	int64_t best[NR_WORKLOADS];
	int64_t worst[NR_WORKLOADS];
};

struct experiment {
	bool succeeded;
	bool interrupted; /* some model found no counter to spare, so it may be better than this */
	struct calibration result;
	struct trial trials[IBUDGET_NR_MODELS];
};

/* Works in a child process. It fails if no CPU has a counter that is free and counts. */
struct experiment calibrate(void);
/* A glance, for a counter that has changed since: a VM may move, and an MSR be rewritten. */
bool calibration_is_refuted(const struct calibration *calibration);

static inline bool calibration_is_exact(const struct calibration *calibration)
{
	return !calibration->counter.error_per_entry && !calibration->counter.error_per_million;
}

#endif
