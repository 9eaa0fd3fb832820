/* SPDX-License-Identifier: GPL-2.0 */
/* Runs of one program: the first in full, and how the others compare with it. */
#ifndef IBUDGET_COUNT_SERIES_H
#define IBUDGET_COUNT_SERIES_H

#include "count/tally.h"

struct series {
	struct census census; /* of the run that is under way */
	struct tally first;
	GArray *totals;
	uint64_t least;
	uint64_t most;
	unsigned int most_threads;
	unsigned int differing_thread; /* the lowest whose count varies, or 0 */
	bool statuses_differ;
	uint64_t error; /* the largest of any run */
	bool bounded;
	bool exact;
	bool has_used_counter;
	bool has_suspect; /* code, which has been warned of */
	int status; /* the first that is not 0 */
};

/*
 * Ctrl-C ends the series. A later run that it cuts short is left out. Only a series of one run may
 * have a @ledger. Free it whatever this returns.
 */
bool series_run(struct series *series, const struct target_spec *spec, struct signals *signals,
		bool per_cpu, size_t runs, struct ledger *ledger, GError **error);
void series_free(struct series *series);
/* Why the runs may have differed, and what to try; NULL if they did not. */
const char *series_likely_cause(const struct series *series, const struct target_spec *spec);

#endif
