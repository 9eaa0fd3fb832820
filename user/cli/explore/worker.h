/* SPDX-License-Identifier: GPL-2.0 */
/* The processes that trials run in, each with the program's output in files of its own. */
#ifndef IBUDGET_CLI_WORKER_H
#define IBUDGET_CLI_WORKER_H

#include "trial.h"

struct worker {
	pid_t pid; /* 0 while it is idle */
	struct outcome *outcome;
	int out, err;
	int notes; /* for a job that has more to say than an outcome */
};

typedef void job_fn(struct worker *worker, const void *context);

/* Once, before any worker. */
void workers_prepare(void);
void worker_init(struct worker *worker);
void worker_start(struct worker *worker, job_fn *job, const void *context);
/*
 * Waits until one of the workers has finished, and returns it; or returns NULL after @timeout_ms,
 * or a signal. If a job has failed, so does the tool, with its message.
 */
struct worker *workers_wait(struct worker *workers, unsigned int count, int timeout_ms);
/* Start and wait. Returns false if a signal came first. */
bool worker_run(struct worker *worker, job_fn *job, const void *context);
/* Kills it, with its program. */
void worker_stop(struct worker *worker);
/* Copies the program's output to the tool's own. */
void worker_show_output(const struct worker *worker);

/* The signal that has asked the tool to end, or 0. */
int workers_interruption(void);
/* A signal keeps workers from running, until it is forgiven. */
bool workers_must_stop(void);
void workers_forgive_ctrl_c(void);

#endif
