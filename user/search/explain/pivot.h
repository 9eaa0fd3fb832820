/* SPDX-License-Identifier: GPL-2.0 */
/* A *pivot* is a preemption of a failing run that is being explained, by making that run again. */
#ifndef IBUDGET_SEARCH_EXPLAIN_PIVOT_H
#define IBUDGET_SEARCH_EXPLAIN_PIVOT_H

#include "base/json.h"
#include "search/search.h"

struct pivot {
	struct search *search;
	const struct outcome *failure;
	size_t slice; /* that it ends */
	unsigned int thread;
	double deadline;
	struct ibudget_event event; /* the thread's, there */
	uint64_t count; /* the thread's there, in a run by the failure's script */
	/* Its place, and sites that conflict with that. */
	struct ibudget_point points[FULL_SPEED_POINTS];
	unsigned int nr_points;
};

/* For one that has the first five set: fills in the rest, with one run. Returns whether it has. */
bool pivot_survey(struct pivot *pivot);
/* In the search's spare worker, if there is time. Returns whether the job has been done. */
bool pivot_run(const struct pivot *pivot, job_fn *job, const void *context);
/* The same for a job that leaves JSON in its notes. Returns that, or NULL. */
json_t *pivot_ask(const struct pivot *pivot, job_fn *job, const void *context);

/* In a job: runs the script's lines up to the end of the slice before @slice. False if it cannot. */
bool pivot_play(struct trial *trial, struct script *script, size_t slice);
/* In a job: "place" and "stack" of a held thread. */
json_t *pivot_describe(struct trial *trial, const struct thread *thread);

#endif
