/* SPDX-License-Identifier: GPL-2.0 */
/* The workers of a search, as the search sees them. */
#ifndef IBUDGET_SEARCH_POOL_H
#define IBUDGET_SEARCH_POOL_H

#include "search/worker.h"

struct pool {
	struct signals *signals;
	GError **error;
	struct input input;
	GPtrArray *workers;
};

/* Close it whatever this returns. To close a zeroed one is harmless. */
bool pool_open(struct pool *pool, struct signals *signals, GError **error);
void pool_close(struct pool *pool);
/* An idle one. */
struct worker *pool_add(struct pool *pool);

/* After a signal that asks the tool to end, or an error, no job is run. */
static inline bool pool_is_stopped(const struct pool *pool)
{
	return pool->signals->fatal || *pool->error;
}

void pool_start(struct pool *pool, struct worker *worker, job_fn *job, const void *context);
/* Returns whether it has finished within @seconds, and before the pool was stopped. */
bool pool_wait(struct pool *pool, struct worker *worker, double seconds);
/* Start, and wait for at most @seconds. Returns whether the job has been done. */
bool pool_run(struct pool *pool, struct worker *worker, job_fn *job, const void *context,
	      double seconds);
/* Ends every job, with its program. */
void pool_end_jobs(struct pool *pool);
/* The same, and from here on a signal ends the tool, unless one has come already. */
void pool_finish(struct pool *pool);

#endif
