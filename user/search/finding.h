/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A failure that a search has found, and its file. From the first moment on, the file is a whole
 * schedule, and the finding describes what is in it.
 */
#ifndef IBUDGET_SEARCH_FINDING_H
#define IBUDGET_SEARCH_FINDING_H

#include "search/search.h"

#define CONFIRMATIONS 3
#define FINDING_SUFFIX ".sched"

struct finding {
	struct search *search;
	uint64_t run;
	struct ending ending;
	size_t nr_turns;
	size_t preemptions;
	size_t timeouts;
	uint64_t delay;

	char *path; /* NULL until it is saved */
	struct schedule schedule;
	json_t *turns; /* NULL while the lines are those of the first moment, by counts */
	json_t *waits;
	unsigned int replays, confirmations;
};

/* For the run that the search has just returned. */
struct finding finding_of(struct search *search, const struct outcome *failure);
void finding_free(struct finding *finding);
/*
 * Saves it in @chosen, or with NULL in a new STEM.sched, which has a number if that exists. The file has
 * the failure at once, and soon in a form that has been replayed. An error is the search's.
 */
void finding_save(struct finding *finding, const struct outcome *failure, const char *chosen,
		  const char *stem);
/* With a smaller run that fails alike, unless that does not replay and the present one does. */
void finding_replace(struct finding *finding, const struct outcome *failure);
/* Replays the file until that has been done CONFIRMATIONS times. */
void finding_confirm(struct finding *finding, const struct outcome *failure);
/* Adds windows and accesses to its turns, with more runs that take at most @seconds. */
void finding_explain(struct finding *finding, const struct outcome *failure, double seconds);

#endif
