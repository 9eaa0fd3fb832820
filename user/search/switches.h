/* SPDX-License-Identifier: GPL-2.0 */
/* Running a thread to its next switch point, and telling a spin from work. */
#ifndef IBUDGET_SEARCH_SWITCHES_H
#define IBUDGET_SEARCH_SWITCHES_H

#include "sched/runner.h"
#include "search/bounds/interrupts.h"
#include "search/bounds/scope.h"
#include "search/outcome.h"

/* Start with the first five set, and the rest zeroed. */
struct switches {
	struct runner *runner;
	const struct watch *watch;
	const char *from; /* the location at which threads begin to matter, or NULL */
	const struct measure *plain; /* NULL during the plain run */
	uint64_t *first; /* gets each thread's count at that moment, for MAX_MEASURED threads */
	struct race_scan *scan; /* may be set */
	const struct observer *onlooker; /* may be set: sees each advance, from @from on */
	/* These may be opened, with the search's bounds. */
	struct scope scope;
	struct interrupts interrupts;
	bool forgoes_steps; /* may be set: the policy has no more use for those of the watch */
	bool follows_the_last; /* may be set: a thread that is left alone is still scanned and stopped */

	GArray *threads; /* by number */
	struct points points; /* of the latest advance */
	bool has_started;
	uint64_t start; /* the run's count then */
	bool came_round; /* the last spin or yield was in a state that its thread had been in */
	bool has_dropped_sites; /* some of the watch's have been passed with no stop */
};

/* Makes a SWITCH_COUNT at the count @limit, and gives SWITCH_NONE after at most @most instructions. */
struct switch_point switches_run(struct switches *switches, const struct thread *thread,
				 uint64_t limit, uint64_t most);
/* Has the thread made @point, or a later one of that kind? */
bool switches_is_past(struct switches *switches, const struct thread *thread,
		      struct switch_point point);
/* The most that one thread has made of SWITCH_STEP. */
uint64_t switches_most_steps(const struct switches *switches);
/* The signals that a policy may order for a thread that has just stopped, with at most that @delay. */
struct offers switches_offer(struct switches *switches, const struct thread *thread,
			     uint64_t delay);
void switches_free(struct switches *switches);

#endif
