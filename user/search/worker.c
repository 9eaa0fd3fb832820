// SPDX-License-Identifier: GPL-2.0
#include <sys/resource.h>

#include "base/error.h"
#include "base/log.h"
#include "search/output.h"
#include "search/worker.h"

/* How often a worker trims the output, and looks whether it is still wanted. */
#define TEND_MS 20

static bool waits_for_outside(const struct model *model)
{
	tree_for_each_in(thread, model->tree, &model->tree->blocked) {
		if (wait_of(&model->waits, thread)->waker >= WAKER_UNKNOWN)
			return true;
	}
	return false;
}

static void tend(void *context)
{
	struct worker *worker = context;
	uint64_t now = monotonic_nanoseconds();

	if (now - worker->tended_at < TEND_MS * NS_PER_MS / 2)
		return;
	worker->tended_at = now;
	if (worker->input->kind == INPUT_STREAM &&
	    waits_for_outside(&worker->player->scheduler.model))
		input_feed(worker->input, 0);
	output_trim(worker->out);
	output_trim(worker->err);
	if (worker->outcome->is_unwanted || getppid() != worker->search)
		fail(worker->error, "the search has no more use for this run");
}

void worker_tend(struct worker *worker, struct player *player)
{
	worker->player = player;
	player->ticker = (struct ticker){ tend, worker, TEND_MS };
	if (worker->input->kind == INPUT_STREAM)
		player->scheduler.model.world.feeder =
			(struct feeder){ input_feed_read, worker->input };
	/* However the worker ends, and whichever group the program's processes are in. */
	player->scheduler.request.flags |= IBUDGET_F_EXITKILL;
}

/*
 * Failures are what a search is for. Only root can raise a hard limit of 0, and a crash handler that
 * listens on a socket heeds no limit. Such a handler can only be given no memory.
 */
static void forgo_core_dumps(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_CORE, &limit);
	limit = (struct rlimit){ NO_CRASH_HANDLER, MAX(limit.rlim_max, NO_CRASH_HANDLER) };
	setrlimit(RLIMIT_CORE, &limit);
	procfs_swap_core_filter(0);
}

static void try_job(struct worker *worker, job_fn *job, const void *context)
{
	struct input input = *worker->input;

	signals_give_back(worker->signals);
	*worker->signals = (struct signals){ 0 };
	worker->may_retry = false;
	if (ftruncate(worker->out, 0) || ftruncate(worker->err, 0) || ftruncate(worker->notes, 0) ||
	    dup2(worker->out, STDOUT_FILENO) < 0 || dup2(worker->err, STDERR_FILENO) < 0)
		fail_errno(worker->error, "give the program its files");
	else if (input_connect(worker->input))
		job(worker, context);
	descriptor_close(&worker->input->inlet);
	*worker->input = input;
}

/* With no terminal, the program gets no Ctrl-C, which would pass for a failure, and no SIGTTIN. */
int worker_work(struct worker *worker, job_fn *job, const void *context)
{
	struct outcome *outcome = worker->outcome;

	setsid();
	forgo_core_dumps();
	log_mute();
	for (try_job(worker, job, context); worker->may_retry; try_job(worker, job, context))
		g_clear_error(worker->error);
	if (!*worker->error)
		return EXIT_SUCCESS;
	g_strlcpy(outcome->error, (*worker->error)->message, sizeof(outcome->error));
	outcome->error_code = (*worker->error)->code;
	return ERROR_FAILED;
}
