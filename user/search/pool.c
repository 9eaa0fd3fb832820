// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/file.h"
#include "search/output.h"
#include "search/pool.h"

/* A worker that takes longer to end its program is killed, with all that is in its group. */
#define STOP_SECONDS 0.4
#define LONGEST_POLL_MS 1000

static void free_worker(void *element)
{
	struct worker *worker = element;

	munmap(worker->outcome, sizeof(*worker->outcome));
	close(worker->out);
	close(worker->err);
	close(worker->notes);
	g_free(worker);
}

bool pool_open(struct pool *pool, struct signals *signals, GError **error)
{
	*pool = (struct pool){ .signals = signals,
			       .error = error,
			       .workers = g_ptr_array_new_with_free_func(free_worker) };
	return signals_take_over(signals, error) && input_open(&pool->input, error);
}

void pool_close(struct pool *pool)
{
	if (!pool->workers)
		return;
	pool_end_jobs(pool);
	g_ptr_array_unref(pool->workers);
	input_close(&pool->input);
}

struct worker *pool_add(struct pool *pool)
{
	struct worker *worker = g_new(struct worker, 1);

	*worker = (struct worker){
		.outcome = shared_memory(sizeof(struct outcome)),
		.out = output_create(pool->error),
		.err = output_create(pool->error),
		.notes = output_create(pool->error),
		.search = getpid(),
		.signals = pool->signals,
		.input = &pool->input,
		.error = pool->error,
	};
	g_ptr_array_add(pool->workers, worker);
	return worker;
}

void pool_start(struct pool *pool, struct worker *worker, job_fn *job, const void *context)
{
	worker->outcome->is_unwanted = false;
	worker->outcome->error_code = 0;
	worker->pid = fork();
	if (!worker->pid)
		_exit(worker_work(worker, job, context));
	if (worker->pid < 0) {
		worker->pid = fail_errno(pool->error, "start a process");
		worker->wait_status = W_EXITCODE(ERROR_FAILED, 0);
	}
}

/* Its number stays the group's until it has been waited for. */
static void bury(struct worker *worker)
{
	kill(-worker->pid, SIGKILL);
	kill(worker->pid, SIGKILL);
	waitpid(worker->pid, &worker->wait_status, 0);
	worker->pid = 0;
	output_trim(worker->out);
	output_trim(worker->err);
}

static bool has_finished(struct worker *worker)
{
	if (worker->pid && !child_is_alive(worker->pid))
		bury(worker);
	return !worker->pid;
}

static void await_signal(struct pool *pool, double deadline)
{
	double milliseconds = MAX(deadline - monotonic_seconds(), 0) * 1000 + 1;

	signals_poll(pool->signals, 0, (struct pollfd[]){ { .fd = -1 }, { .fd = -1 } },
		     (int)MIN(milliseconds, LONGEST_POLL_MS));
}

bool pool_wait(struct pool *pool, struct worker *worker, double seconds)
{
	double deadline = monotonic_seconds() + seconds;

	while (!has_finished(worker) && !pool_is_stopped(pool) && monotonic_seconds() < deadline)
		await_signal(pool, deadline);
	return !worker->pid;
}

static void end_job(struct pool *pool, struct worker *worker, double deadline)
{
	worker->outcome->is_unwanted = true;
	while (!has_finished(worker) && monotonic_seconds() < deadline)
		await_signal(pool, deadline);
	if (worker->pid)
		bury(worker);
}

void pool_end_jobs(struct pool *pool)
{
	struct worker **workers = (struct worker **)pool->workers->pdata;
	double deadline = monotonic_seconds() + STOP_SECONDS;

	for (size_t i = 0; i < pool->workers->len; i++)
		workers[i]->outcome->is_unwanted = true;
	for (size_t i = 0; i < pool->workers->len; i++)
		end_job(pool, workers[i], deadline);
}

bool pool_run(struct pool *pool, struct worker *worker, job_fn *job, const void *context,
	      double seconds)
{
	if (pool_is_stopped(pool))
		return false;
	pool_start(pool, worker, job, context);
	if (pool_wait(pool, worker, seconds))
		return !worker->wait_status;
	end_job(pool, worker, monotonic_seconds() + STOP_SECONDS);
	return false;
}

void pool_finish(struct pool *pool)
{
	pool_end_jobs(pool);
	await_signal(pool, 0);
	/* Nothing is left to save, and a write may block. */
	if (!pool->signals->fatal)
		signals_give_back(pool->signals);
}
