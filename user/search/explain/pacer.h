/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Steps threads near a pivot, in the same way in each run, so that the number of a step names it.
 * A stretch that is too long for that is stepped only in bursts, from the pivot's points.
 */
#ifndef IBUDGET_SEARCH_EXPLAIN_PACER_H
#define IBUDGET_SEARCH_EXPLAIN_PACER_H

#include "search/explain/pivot.h"

#define NO_STEP UINT64_MAX

struct pacer {
	const struct pivot *pivot;
	struct runner *runner;
	/* Gets each instruction, whose number is @steps. */
	void (*visit)(void *context, const struct ibudget_record *record);
	/* Comes before each advance. May be NULL. */
	void (*look)(void *context, const struct thread *thread);
	/* Comes after each. Returns whether the turn is to end there. */
	bool (*is_done)(void *context);
	void *context;

	/* These may be changed between advances. */
	uint64_t from_count; /* a thread runs freely up to that */
	uint64_t ahead; /* steps to take before it runs to a point */
	uint64_t halt; /* an advance ends in front of this step */

	uint64_t steps; /* so far */
	uint64_t unbroken_from; /* the first step since a thread last ran freely */

	/* Of the turn that is under way: */
	struct ibudget_point points[FULL_SPEED_POINTS];
	uint64_t goal, hits_left, moves;
	bool has_paused;
};

/* Would the thread's next instruction be a step? */
bool pacer_would_step(const struct pacer *pacer, const struct thread *thread);
/* As runner_run(), with no entry in the history. Returns false if @is_done has ended it. */
bool pacer_run(struct pacer *pacer, const struct turn *turn);

#endif
