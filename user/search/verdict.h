/* SPDX-License-Identifier: GPL-2.0 */
/* A whole search: finding a failure, ruling out that it is ibudget's doing, and making it small. */
#ifndef IBUDGET_SEARCH_VERDICT_H
#define IBUDGET_SEARCH_VERDICT_H

#include "search/bounds/exhaust.h"
#include "search/finding.h"

#define MAX_STALLS 8

struct verdict {
	/* Set by the caller. */
	struct search *search;
	const char *path; /* for the failure; or NULL for a name that begins with @stem */
	const char *stem;
	uint64_t reduce_time;
	bool only_find;
	struct bounds bounds; /* in part */
	struct exhaustion exhaustion; /* likewise */
	/* May be set: the caller's part in front of run 1, and its own runs once that has passed. */
	void (*prepare)(void *context);
	struct worker *(*try_first)(void *context);
	void *context;

	struct finding failure; /* its @run is 0 if there is none */
	/* Failures that need more delay than may count: the first with each ending. */
	struct finding stalls[MAX_STALLS];
	size_t nr_stalls;
	char *problem; /* why there is no verdict, or NULL */
	const struct worker *witness; /* has the output that is worth showing; or NULL */
};

/* First of all: calibrates once for all runs, and says if they will be stepped. */
bool verdict_check_machine(struct search *search, struct signals *signals, GError **error);
/* The search has its subject and its bounds. Free the verdict, and with it the search, whatever this returns. */
bool verdict_reach(struct verdict *verdict, struct signals *signals, GError **error);
void verdict_free(struct verdict *verdict);

static inline bool verdict_is_failure(const struct verdict *verdict)
{
	return verdict->failure.run && !verdict->problem;
}

/* "deadlocks", or "ends with exit 1". The caller frees it. */
char *verdict_describe(const struct search *search, struct ending ending);
/* The option under which a delay of @nanoseconds would count. The caller frees it. */
char *verdict_delay_option(uint64_t nanoseconds);

#endif
