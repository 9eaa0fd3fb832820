/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The failing run with one preemption moved by some instructions. The thread runs as it did up to an
 * *anchor* some way in front of the pivot, and is stepped from there. The turns that follow are the
 * failure's, as far as they can be.
 */
#ifndef IBUDGET_SEARCH_EXPLAIN_SHIFT_H
#define IBUDGET_SEARCH_EXPLAIN_SHIFT_H

#include "search/explain/contact.h"

#define NR_HINTS 3

/* The way to the places around a pivot. */
struct approach {
	const struct pivot *pivot;
	uint64_t reach; /* from the anchor to the pivot, in the thread's count */
	bool is_by_points; /* that is too far to be stepped */
	uint64_t base; /* the pivot's step */
	uint64_t room; /* how many instructions in front of the pivot can be come to */
	bool is_whole_turn; /* those are all that the thread has run since it took over */
	/* How far a window would reach if it ended at each of the nearest sites, atomics and calls; or -1. */
	int64_t hints_back[NR_HINTS], hints_forth[NR_HINTS];
};

enum shifted {
	SHIFT_UNKNOWN, /* the time is up, or the run has an error */
	SHIFT_FAILS, /* as the failure does */
	SHIFT_DIFFERS, /* it ends in another way, or the thread blocks before it gets there */
};

/* The two instructions that a window lies between, and what a report says of its ends. */
struct edges {
	struct contact opening; /* behind which it begins */
	struct contact closing; /* its last */
	json_t *first, *last; /* the places */
	json_t *closing_access; /* as it is made if the thread is not preempted; or NULL */
};

/* For one that has its first two set. Returns whether it has found the pivot. */
bool shift_find_approach(struct approach *approach);
/* @offset is at least -@room. */
enum shifted shift_try(const struct approach *approach, int64_t offset);
/* Zeroed if that cannot be done. */
struct edges shift_look_at(const struct approach *approach, int64_t first, int64_t last);
void edges_free(struct edges *edges);

#endif
