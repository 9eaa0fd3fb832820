/* SPDX-License-Identifier: GPL-2.0 */
/* Where a search may preempt, and which signals it may send. docs/design/bounds.md has the reasons. */
#ifndef IBUDGET_SEARCH_BOUNDS_H
#define IBUDGET_SEARCH_BOUNDS_H

#include "base/location.h"
#include "base/monotonic.h"

#define MAX_FUNCTIONS 64
/* A timer that is further off than may count is still tried up to this, for a stall. */
#define LONGEST_STALL (3 * NS_PER_SECOND)

/* What the runs have met, in memory that the search shares with its workers. */
struct tally {
	_Atomic uint64_t found, reached; /* a bit for each function */
	_Atomic uint64_t heard; /* of the signals from outside: those that it was ready for */
	/* Of the plain run: */
	uint64_t steps; /* the most that one thread has taken in the functions */
	/* Sets of timers' signals: those that could come early, and those that have had a handler. */
	uint64_t timely; /* within the delay that may count */
	uint64_t far; /* within LONGEST_STALL */
	uint64_t awaited;
};

struct bounds {
	/* Set by the caller. With no function, a thread may be preempted anywhere. */
	unsigned int nr_functions;
	struct location functions[MAX_FUNCTIONS];
	uint64_t signals; /* from outside, with bit 0 for signal 1 */

	struct tally *tally;
	/* Once the plain run is over, and if there is a signal to send: */
	GArray *targets; /* struct spot: where one may do harm, the likeliest first */
	GArray *places; /* the same for each instruction that was seen, with its last arrival */
	unsigned int nr_kinds; /* the most signals that there were to choose from */
	bool has_threads;
};

static inline bool bounds_have_timely_signals(const struct bounds *bounds)
{
	return bounds->signals || (bounds->tally->timely & bounds->tally->awaited);
}

#endif
