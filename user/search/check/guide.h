/* SPDX-License-Identifier: GPL-2.0 */
/* A run that takes the threads in the order of a route, and preempts them where it is told to. */
#ifndef IBUDGET_SEARCH_CHECK_GUIDE_H
#define IBUDGET_SEARCH_CHECK_GUIDE_H

#include "search/check/route.h"
#include "search/search.h"

/* Gets a thread that is held or blocked. */
typedef void visit_fn(void *context, struct symbol_cache *cache, const struct thread *thread);

struct tour {
	const GArray *route; /* or NULL */
	/* For each leg, where it ends, by an ordinal within the leg. With none it runs until it blocks. */
	const struct switch_point *aims; /* or NULL */
	struct switch_point ambush; /* for the first thread to get there, behind the route */
	bool is_backwards; /* behind the route, the youngest thread goes first */

	const uint64_t *pcs; /* at which threads are to stop besides */
	unsigned int nr_pcs; /* up to guide_capacity() */
	visit_fn *visit; /* at each stop; or NULL */
	visit_fn *resume; /* in front of each turn; or NULL */
	void *context;
};

/* How many addresses a run can watch at a fair price. */
unsigned int guide_capacity(const struct search *search);
/* For a search that has made run 1. Returns whether the run has an outcome. */
bool guide_run(struct search *search, struct worker *worker, const struct tour *tour);
/*
 * A search stops no thread that is alone. This run does, at up to FULL_SPEED_POINTS of the tour's
 * addresses, and takes no other notice of the tour. It has no outcome.
 */
void guide_watch_throughout(struct search *search, struct worker *worker, const struct tour *tour);

#endif
