/* SPDX-License-Identifier: GPL-2.0 */
/* Is the bug behind a saved failure still in today's build? */
#ifndef IBUDGET_SEARCH_CHECK_CHECK_H
#define IBUDGET_SEARCH_CHECK_CHECK_H

#include "search/check/likeness.h"
#include "search/verdict.h"

struct check {
	/* Set by the caller. */
	struct verdict *verdict;
	const struct schedule *saved;
	const GArray *route;
	const struct clues *clues;

	struct leads *leads;
	struct worker *worker;
	struct worker *failed;
	uint64_t runs; /* around the places */
	double plain_seconds;
	bool is_complete; /* each of those runs has passed */
	bool has_signalled; /* one has sent the route's signal */
	uint64_t stall; /* too long a delay, after which a run has failed like the saved one */
	/* Where no run has failed: */
	bool still_replays; /* the saved lines do */
	const struct lead *torn; /* the race is within this instruction; or NULL */
};

/* In place of verdict_reach(). Unless something fails or the check passes, the verdict has a problem. */
bool check_reach(struct check *check, struct signals *signals, GError **error);
void check_free(struct check *check);

#endif
