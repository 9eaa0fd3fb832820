/* SPDX-License-Identifier: GPL-2.0 */
/* The runs of a search, from one failure to the next. */
#ifndef IBUDGET_SEARCH_SEARCH_H
#define IBUDGET_SEARCH_SEARCH_H

#include "base/grade.h"
#include "search/pool.h"
#include "search/trial.h"

struct search {
	/* Set by the caller. */
	struct subject subject;
	enum method method;
	enum clock_kind clock; /* of its runs */
	enum grade grade; /* of their counts, if that is by instructions */
	uint64_t seed;
	uint64_t max_runs;
	double max_seconds; /* 0 for no limit */
	unsigned int jobs;
	bool pins_ids; /* until run 1 has shown that it cannot */
	bool has_limit, has_hang; /* the subject's is the user's */

	struct pool pool; /* open before it begins */

	struct worker **workers;
	struct worker *spare; /* for any job but a numbered run */
	struct measure plain;
	struct race_sites sites;
	struct planner *planner;
	const struct plan *plan; /* of the run that was started last; NULL for run 1 */
	uint64_t plain_errors; /* how much run 1 has written to stderr */
	uint64_t started;
	uint64_t runs; /* that are over, with none missing in front of them */
	uint64_t instructions;
	unsigned int nr_threads;
	double start, seconds;
	bool has_busy_spinners; /* what seemed to be a spin in run 1 was work */
	char *problem; /* why a run could not be judged, or NULL */
	const struct worker *broken; /* in which ibudget has failed, or NULL */
	bool has_risk;
};

void search_begin(struct search *search);
/* Closes the pool too. */
void search_free(struct search *search);
/*
 * Returns the worker that has the next failing run, or NULL at the end. A delay beyond the
 * subject's most is one that the failure did not come without. Later runs may be under way. The subject
 * then has the ids of that run.
 */
struct worker *search_next(struct search *search);
/* Runs the plain schedule again, in the spare worker. NULL if that was cut short. */
const struct outcome *search_repeat_plain(struct search *search);

#endif
