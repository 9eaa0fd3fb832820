/* SPDX-License-Identifier: GPL-2.0 */
/* Trying every schedule that has at most so many preemptions, those with fewer first. */
#ifndef IBUDGET_SEARCH_EXHAUST_H
#define IBUDGET_SEARCH_EXHAUST_H

#include "search/search.h"

/* Why some may not have been tried. */
enum cut {
	CUT_NONE,
	CUT_FAILURE,
	CUT_RUNS,
	CUT_TIME,
	CUT_STOPPED, /* by a signal or an error */
	CUT_STEPS,
	CUT_HITS,
	CUT_SITES,
	CUT_LONG_RUN,
	CUT_STARVED,
	CUT_SPIN,
	CUT_SIGNALS,
	CUT_UNREPEATABLE,
};

struct exhaustion {
	/* Set by the caller. */
	bool is_wanted;
	uint64_t bound;

	bool is_over; /* no schedule is left */
	enum cut cut; /* the first that has come up */
	unsigned int sites; /* that its runs stop at */
	uint64_t schedules; /* that have passed, at the sites that are now known */
};

static inline bool exhaustion_is_complete(const struct exhaustion *exhaustion)
{
	return exhaustion->is_over && !exhaustion->cut;
}

/* In place of search_next(), once the plain run has passed. No other run of the search's may follow. */
struct worker *exhaust(struct search *search, struct exhaustion *exhaustion);

#endif
