/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process that one run of a search is made in, as it sees itself. The program's output goes to files
 * of its own. It ends its program and itself when it is told to, or when the search is gone.
 */
#ifndef IBUDGET_SEARCH_WORKER_H
#define IBUDGET_SEARCH_WORKER_H

#include "sched/player.h"
#include "search/input.h"
#include "search/outcome.h"

struct worker {
	pid_t pid; /* 0 while it is idle */
	int wait_status; /* of its latest job: 0 unless that was stopped, or had an error */
	struct outcome *outcome; /* shared with the search */
	int out, err;
	int notes; /* for a job that has more to say than an outcome */

	pid_t search;
	struct signals *signals;
	struct input *input;
	GError **error;
	struct tries tries; /* at its job */
	bool may_retry;
	struct player *player; /* that it tends */
	uint64_t tended_at;
};

/* It leaves any error in the worker's. */
typedef void job_fn(struct worker *worker, const void *context);

/* In the new process: does the job, and returns the status to exit with. */
int worker_work(struct worker *worker, job_fn *job, const void *context);
/* In a job, once its program has been launched. */
void worker_tend(struct worker *worker, struct player *player);

#endif
