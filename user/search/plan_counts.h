/* SPDX-License-Identifier: GPL-2.0 */
/* The counts at which threads drop, under plan_counts. */
#ifndef IBUDGET_SEARCH_PLAN_COUNTS_H
#define IBUDGET_SEARCH_PLAN_COUNTS_H

#include "search/contest.h"
#include "search/outcome.h"

#define MAX_DROPS 3

struct drop {
	unsigned int thread;
	uint64_t count;
};

struct drops {
	struct drop at[MAX_DROPS];
};

struct drops drops_choose(const struct measure *plain, uint64_t *random);
/* The thread's first behind @count, or IBUDGET_UNLIMITED. */
uint64_t drops_next(const struct drops *drops, unsigned int thread, uint64_t count);

#endif
