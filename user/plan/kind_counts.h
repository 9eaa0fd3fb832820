/* SPDX-License-Identifier: GPL-2.0 */
/* The counts at which threads drop, under plan_counts. */
#ifndef IBUDGET_PLAN_KIND_COUNTS_H
#define IBUDGET_PLAN_KIND_COUNTS_H

#include "plan/contest.h"

#define MAX_DROPS 3

struct drop {
	unsigned int thread;
	uint64_t count;
};

struct drops {
	struct drop at[MAX_DROPS];
};

/* The arrays have the counts between which each of @count threads ran, by number. */
struct drops drops_choose(const uint64_t *first, const uint64_t *last, unsigned int count,
			  uint64_t total, uint64_t *random);
/* The thread's first behind @count, or UINT64_MAX. */
uint64_t drops_next(const struct drops *drops, unsigned int thread, uint64_t count);

#endif
