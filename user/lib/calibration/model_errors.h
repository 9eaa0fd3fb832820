/* SPDX-License-Identifier: LGPL-2.1 */
/* Runs the workloads under one model or event, and bounds their errors. For run_apart(). */
#ifndef IBUDGET_LIB_CALIBRATION_MODEL_ERRORS_H
#define IBUDGET_LIB_CALIBRATION_MODEL_ERRORS_H

#include <stdbool.h>
#include <stdint.h>

#include "lib/calibration/meter.h"

#define ROUNDS 3
#define MILLION 1000000
/* An error_per_million that holds for any overcount, which is a part of the reading. */
#define ANY_OVERCOUNT MILLION
/*
 * What a virtual machine adds to error_per_entry. Its host may stop the counter between any two
 * entries, and this is about the most that a CPU runs from one look of the module's to the next.
 */
#define HOST_ERROR 16000000

/* One workload's runs, and its errors of the least and the greatest size. */
struct runs {
	unsigned int count;
	unsigned int failures;
	int64_t best;
	int64_t worst;
};

struct model_errors {
	bool finished; /* it has had a counter for every run */
	unsigned int rounds;
	unsigned int failures; /* runs with an error */
	struct runs of[MAX_WORKLOADS];
};

/*
 * These take a meter that is not open, and return @errors->finished. A round is one run of each
 * workload.
 */
bool model_errors_run_rounds(struct model_errors *errors, const struct meter *meter,
			     unsigned int rounds);
/* Runs one workload up to @runs times, or until it has passed once and failed twice. */
bool model_errors_repeat(struct model_errors *errors, const struct meter *meter, unsigned int kind,
			 unsigned int runs);

/* Returns whether the count is exact, but for a stray. One that plainly is not gets a single round. */
bool model_errors_prove(struct model_errors *errors, const struct meter *meter,
			unsigned int rounds);
/* Sets the most that a count can be off by. False for a counter too far out to be of use. */
bool set_bound(struct ibudget_calibration *counter, const struct model_errors *errors);

#endif
