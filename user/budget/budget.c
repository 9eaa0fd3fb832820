// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/log.h"
#include "base/number.h"
#include "budget/budget.h"
#include "proc/refusal.h"

#define PROGRESS_INTERVAL_MS 1000
/* A program that does less in an interval is waiting, perhaps at a prompt of its own. */
#define PROGRESS_MIN_INSTRUCTIONS 20000

static bool is_on_the_way(const struct budget *budget)
{
	return budget->run_to.location && !budget->is_counting;
}

static struct ibudget_request request_for(struct budget *budget, unsigned int thread)
{
	struct ibudget_request request = target_follow_request();
	struct target *target = budget->target;

	if (thread != budget->thread)
		request.flags |= IBUDGET_F_FOLLOW;
	else if (budget->is_counting)
		request =
			course_request(&budget->course, target, tree_thread(&target->tree, thread));
	return request;
}

static void resume(struct budget *budget, const struct thread *thread, enum occasion occasion)
{
	struct target *target = budget->target;
	struct ibudget_request request;

	if (thread->event.flags & IBUDGET_E_32BIT) {
		fail_refused(target->error, -ENOEXEC);
		return;
	}
	if (!is_on_the_way(budget) || run_to_look(&budget->run_to, thread, occasion)) {
		siblings_end(&budget->siblings);
		budget->is_counting = true;
	}
	request = request_for(budget, budget->thread);
	if (!budget->is_counting) {
		if (budget->run_to.is_hopeless)
			run_to_fail(&budget->run_to, target->error);
		if (*target->error || siblings_watch(&budget->siblings, thread))
			return;
		points_give(&budget->run_to.points, &request);
		request.flags |= budget->siblings.watched.count ? IBUDGET_F_FOLLOW : 0;
	}
	target_resume(target, budget->thread, &request);
}

/* Until the thread is born, any other may be its creator, and until it is seen its sibling. */
static void resume_other(struct budget *budget, unsigned int other)
{
	struct ibudget_request request = request_for(budget, other);

	if (budget->target->tree.nr_threads >= budget->thread &&
	    !(is_on_the_way(budget) && !budget->siblings.thread))
		target_let_go(budget->target, other);
	else
		target_resume(budget->target, other, &request);
}

static void show_progress(const struct budget *budget, uint64_t *previous)
{
	uint64_t count;

	if (!budget->is_counting)
		return;
	count = target_count(budget->target, tree_thread(&budget->target->tree, budget->thread));
	if (count - *previous < PROGRESS_MIN_INSTRUCTIONS)
		log_progress_clear();
	else if (budget->course.goal)
		log_progress("T%u has run %s instructions", budget->thread, GROUPED(count));
	else
		log_progress("T%u has run %s of %s instructions", budget->thread, GROUPED(count),
			     GROUPED(budget->course.count));
	*previous = count;
}

/* The module has let go of a program that may be half-way through its work. */
static bool has_escaped(struct budget *budget, const struct ibudget_event *event)
{
	if (event->type == IBUDGET_EVENT_DENIED || event->type == IBUDGET_EVENT_UNSUPPORTED)
		budget->runs_on = !gap_fail(budget->target->error, ERROR_FAILED, event,
					    "it runs on with no budget");
	return budget->runs_on;
}

/* Returns true for an event that ends the budget. */
static bool take_own(struct budget *budget, const struct thread *thread)
{
	if (budget->is_counting && !course_goes_on(&budget->course, budget->target, thread))
		return !has_escaped(budget, &thread->event);
	switch (thread->event.type) {
	case IBUDGET_EVENT_EXEC:
	case IBUDGET_EVENT_BORN:
		resume(budget, thread, OCCASION_NEW_PROGRAM);
		return false;
	case IBUDGET_EVENT_POINT:
		resume(budget, thread, OCCASION_POINT);
		return false;
	case IBUDGET_EVENT_EXPIRED:
	case IBUDGET_EVENT_RETURNED:
		resume(budget, thread, OCCASION_NEWS);
		return false;
	default:
		return !has_escaped(budget, &thread->event);
	}
}

/* @other is NULL for an event that changes no thread. */
static void take_other(struct budget *budget, const struct ibudget_event *event,
		       const struct thread *other)
{
	struct target *target = budget->target;

	if (other && (event->flags & IBUDGET_E_HELD) && !siblings_take(&budget->siblings, other))
		resume_other(budget, event->thread);
	if (target->tree.nr_threads >= budget->thread)
		return;
	if (event->type == IBUDGET_EVENT_MISSED)
		gap_fail(target->error, ERROR_FAILED, event,
			 "later ones would get the wrong names");
	else if (!has_escaped(budget, event) && !target->tree.nr_alive)
		fail(target->error, "the program ended without a thread T%u; its last was T%u",
		     budget->thread, target->tree.nr_threads);
}

static bool start(struct budget *budget)
{
	struct target *target = budget->target;
	bool is_attached = target->spec->tid && budget->thread == 1;
	struct ibudget_request request;

	course_begin(&budget->course, target);
	budget->run_to.symbols = &target->symbols;
	budget->siblings = (struct siblings){ .target = target, .run_to = &budget->run_to };
	/* An attached thread is not held first, so its first request has to be the real one. */
	budget->is_counting = is_attached && !budget->run_to.location;
	request = request_for(budget, 1);
	if (!target_start(target, &request) || !is_attached)
		return !*target->error;
	if (budget->is_counting)
		trust_look(&budget->course.trust, tree_thread(&target->tree, 1));
	else
		resume(budget, tree_thread(&target->tree, 1), OCCASION_NEW_PROGRAM);
	return !*target->error;
}

static const struct thread *follow(struct budget *budget)
{
	struct target *target = budget->target;
	struct ibudget_event event;
	uint64_t shown = 0;

	while (!*target->error) {
		const struct thread *thread;

		if (!target_next(target, &event, PROGRESS_INTERVAL_MS)) {
			show_progress(budget, &shown);
			continue;
		}
		thread = target_apply(target, &event);
		siblings_check(&budget->siblings, &event);
		if (event.thread != budget->thread)
			take_other(budget, &event, thread);
		else if (thread && take_own(budget, thread))
			return thread;
	}
	return NULL;
}

const struct thread *budget_run(struct budget *budget)
{
	const struct thread *thread = start(budget) ? follow(budget) : NULL;

	siblings_free(&budget->siblings);
	trust_free(&budget->course.trust);
	/* A thread that was killed may have been about to load it. */
	if (thread && is_on_the_way(budget) && WIFEXITED(thread->event.detail) &&
	    !budget->run_to.was_found)
		run_to_fail(&budget->run_to, budget->target->error);
	return *budget->target->error ? NULL : thread;
}

bool budget_trap(struct budget *budget)
{
	struct ibudget_request spent = IBUDGET_REQUEST(.count = 0, .engine = IBUDGET_ENGINE_STEP);
	struct target *target = budget->target;
	const struct thread *own = tree_thread(&target->tree, budget->thread);
	struct ibudget_event event;

	target_resume(target, budget->thread, &spent);
	while (own->state != THREAD_EXITED && target_next(target, &event, -1)) {
		const struct thread *thread = target_apply(target, &event);

		if (event.thread != budget->thread)
			take_other(budget, &event, thread);
	}
	return !*target->error;
}
