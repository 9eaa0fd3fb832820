// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "base/error.h"
#include "base/log.h"
#include "base/monotonic.h"
#include "base/number.h"
#include "base/text.h"
#include "count/census.h"
#include "lib/calibration/meter.h"
#include "proc/refusal.h"
#include "target/attach_all.h"

/* Long enough for a child that is merely finishing, and short enough to forgive a daemon. */
#define ORPHAN_SECONDS 1.0

bool census_open(struct census *census, const struct target_spec *spec, struct signals *signals,
		 GError **error)
{
	*census = (struct census){ .exact = true, .bounded = true };
	return target_open(&census->target, spec, signals, error);
}

/* For an attached process. A thread that died as it was armed has used up a number, and has no events. */
static void introduce_from(struct target *target, unsigned int first)
{
	for (unsigned int number = first; number <= target->tree.nr_threads; number++) {
		if (target_introduce(target, number) == -ESRCH && number > 1)
			tree_end(&target->tree, tree_thread(&target->tree, number));
	}
}

bool census_start(struct census *census)
{
	struct ibudget_request request = target_follow_request();
	struct target *target = &census->target;
	pid_t tid = target->spec->tid;

	request.flags |= tid ? IBUDGET_F_FOLLOW : 0;
	if (!target_start(target, &request) || !tid)
		return !*target->error;
	target_hold(target, 1);
	if (!target_attach_all(target, tid))
		return false;
	introduce_from(target, 1);
	log_info("attached to %u thread%s; Ctrl-C ends the count", target->tree.nr_alive,
		 PLURAL(target->tree.nr_alive));
	return true;
}

/* A thread may still be in 32-bit code, or be inexact, at later events. Those are not told of. */
static void warn_of_gap(struct census *census, const struct ibudget_event *event)
{
	g_autofree char *text = NULL;

	if (event->type != IBUDGET_EVENT_MISSED && event->type != IBUDGET_EVENT_DENIED &&
	    event->type != IBUDGET_EVENT_UNSUPPORTED && event->type != IBUDGET_EVENT_LOST)
		return;
	text = gap_describe(event, "the counts fall short");
	log_warn("warning: %s", text);
	census->exact = census->bounded = false;
}

const struct thread *census_apply(struct census *census, const struct ibudget_event *event)
{
	struct target *target = &census->target;
	unsigned int known = target->tree.nr_threads;
	struct ibudget_event judged;
	const struct thread *thread;

	tree_grow(&target->tree, event->threads);
	/* If the process died during the attaching, only its last events have all the numbers. */
	if (target->spec->tid && event->type == IBUDGET_EVENT_EXITED)
		introduce_from(target, known + 1);
	thread = tree_thread(&target->tree, event->thread);
	if (!thread)
		return NULL;
	if ((event->flags & IBUDGET_E_32BIT) && event->thread == 1 && !thread->event.pid) {
		fail_refused(target->error, -ENOEXEC);
		return NULL;
	}
	/* One that was gone by the end of the attaching may have left a gap all the same. */
	if (thread->state != THREAD_EXITED || !thread->event.tid ||
	    event->type == IBUDGET_EVENT_MISSED)
		warn_of_gap(census, event);
	thread = target_apply(target, event);
	judged = trust_judge(&census->trust, event);
	if (thread && thread->state == THREAD_EXITED) {
		census->error += judged.error;
		census->exact &= !(judged.flags & IBUDGET_E_INEXACT);
		census->bounded &= !meter_has_lost(&judged);
	}
	return thread;
}

/* Returns whether there was one to cancel. One that has just ended has an event on its way. */
static bool cancel_next(struct census *census, struct ibudget_event *status)
{
	struct tree *tree = &census->target.tree;

	while (census->stopping && census->nr_cancelled < tree->nr_threads) {
		struct thread *thread = tree_thread(tree, ++census->nr_cancelled);
		int refusal = thread->state == THREAD_EXITED ?
				      -ESRCH :
				      target_cancel(&census->target, census->nr_cancelled, status);

		if (!refusal)
			return true;
		if (refusal == -ESRCH)
			continue;
		warn_of_gap(census, &(struct ibudget_event){ .type = IBUDGET_EVENT_DENIED,
							     .thread = census->nr_cancelled });
		tree_end(tree, thread);
	}
	return false;
}

static bool has_only_orphans(const struct tree *tree)
{
	pid_t first = tree_thread(tree, 1)->event.pid;

	/* An attached thread that sleeps has had no event, so the tree's sets lack it. */
	tree_for_each(thread, tree) {
		if (thread->state != THREAD_EXITED && thread->event.pid == first)
			return false;
	}
	return strchr("XZ", process_state(first));
}

static void watch_orphans(struct census *census)
{
	const struct tree *tree = &census->target.tree;

	if (!census->leaves_orphans || census->stopping || !tree->nr_alive)
		return;
	if (!census->orphaned_at && tree_first_has_ended(tree) && has_only_orphans(tree))
		census->orphaned_at = monotonic_seconds();
	if (!census->orphaned_at || monotonic_seconds() - census->orphaned_at < ORPHAN_SECONDS)
		return;
	log_info("the program has left children running, which are counted only so far");
	census->stopping = true;
}

/* A signal that would end the tool ends the count instead, which is then reported. */
enum census_news census_wait(struct census *census, struct ibudget_event *event)
{
	struct target *target = &census->target;
	enum arrival arrival = ARRIVAL_SIGNAL;

	watch_orphans(census);
	while (arrival == ARRIVAL_SIGNAL && !*target->error) {
		census->interrupted |= target->signals->fatal;
		census->stopping |= census->interrupted;
		target->signals->fatal = 0;
		arrival = cancel_next(census, event) ?
				  ARRIVAL_EVENT :
				  target_wait(target, event, -1,
					      target->tree.nr_alive ? CENSUS_TICK_MS : 0);
	}
	if (arrival == ARRIVAL_EVENT)
		return CENSUS_EVENT;
	return target->tree.nr_alive && !*target->error ? CENSUS_TICK : CENSUS_OVER;
}

void census_resume(struct census *census, const struct thread *thread,
		   struct ibudget_request request)
{
	trust_plan(&census->trust, &census->target, thread, &request);
	request.flags |= IBUDGET_F_FOLLOW;
	if (census->killing)
		kill(thread->event.pid, SIGKILL);
	else
		target_resume(&census->target, thread->event.thread, &request);
}

/* Those that have not been heard of yet are held, and die in census_resume(). */
void census_kill(struct census *census)
{
	census->killing = true;
	target_kill(&census->target);
}

int census_finish(struct census *census)
{
	trust_free(&census->trust);
	return *census->target.error ? ERROR_FAILED : target_finish(&census->target);
}
