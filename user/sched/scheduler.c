// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "base/error.h"
#include "base/log.h"
#include "base/monotonic.h"
#include "model/deadlock.h"
#include "proc/refusal.h"
#include "sched/scheduler.h"

#define FLAGS                                                                                      \
	(IBUDGET_F_HOLD | IBUDGET_F_HOLD_AT_EXEC | IBUDGET_F_FOLLOW | IBUDGET_F_TURNS |            \
	 IBUDGET_F_TOTAL | IBUDGET_F_REST_STOPPED)
#define LONG_WAIT (3 * NS_PER_SECOND)
/* If the whole machine is frozen for an hour, only a wait of this length counts as idle. */
#define LONGEST_LISTEN NS_PER_SECOND
/* The longest that a thread is given to finish a fork() once it has been killed. */
#define LAST_BREATH_MS 200
/* The module waits a quarter of a second for each. */
#define TRIES_FOR_A_REMAINDER 12

struct ibudget_request scheduler_request(const struct target *target)
{
	struct ibudget_request request = target_count_request(target, IBUDGET_UNLIMITED);

	if (request.engine == IBUDGET_ENGINE_AUTO && engine_is_rough(&request)) {
		log_info(
			"this machine's counter is not exact, so every instruction is stepped; --engine pmu is faster, but may not replay");
		request.engine = IBUDGET_ENGINE_STEP;
	}
	request.flags |= FLAGS;
	return request;
}

static void send_rules(const struct scheduler *s)
{
	struct ibudget_intercept rules = model_rules(&s->model);

	if (s->model.mode != MODEL_ATTACHED)
		target_intercept(s->target, &rules);
}

/* The sleep is over, so it cannot be offered again. */
static void give_remainder(const struct scheduler *s, const struct thread *thread,
			   const struct remainder *remainder)
{
	for (int i = 0; i < TRIES_FOR_A_REMAINDER; i++) {
		ssize_t moved = memory_write_as_call(&thread->memory, remainder->address,
						     &remainder->time, sizeof(remainder->time));
		int refusal = moved < 0 ? -errno : 0;

		if (moved >= 0 && moved < (ssize_t)sizeof(remainder->time))
			refusal = target_control(s->target, thread, IBUDGET_C_FAULT);
		/* A thread that has just died, or been hidden, has its last event on the way. */
		if (!refusal || refusal == -ESRCH || refusal == -EPERM)
			return;
	}
	diverge(s->target->error,
		"T%u has been stopped, or waits for a page, and cannot be told how its sleep has ended; run it again without that stop",
		thread->event.thread);
}

static void note_program(struct scheduler *s, const struct thread *thread)
{
	risks_note_program(&s->model.risks, thread, thread->event.tid == s->target->randomised);
}

static void apply_event(struct scheduler *s, const struct ibudget_event *event)
{
	const struct thread *thread = target_apply(s->target, event);
	struct remainder remainder;

	if (gap_of(event))
		gap_fail(s->target->error, ERROR_DIVERGED, event, "the turns cannot be kept");
	s->has_more_news = event->type != IBUDGET_EVENT_QUIET;
	if (event->type == IBUDGET_EVENT_QUIET)
		model_note_quiet(&s->model, (int)event->detail);
	if (!thread)
		return;
	s->running &= event->thread != s->model.current;
	/* A debugger has armed T1 in front of its first instruction, with no exec to show for it. */
	if (event->type == IBUDGET_EVENT_EXPIRED && event->thread == 1 &&
	    thread->earlier_state == THREAD_UNBORN)
		target_pin(s->target, thread);
	if (event->type == IBUDGET_EVENT_EXEC)
		note_program(s, thread);
	remainder = model_note_event(&s->model, thread);
	if (remainder.address)
		give_remainder(s, thread, &remainder);
}

static bool next_event(struct scheduler *s, struct ibudget_event *event, int timeout_ms)
{
	if (!s->is_abandoned && s->host.next_event(s->host.context, event, timeout_ms))
		return true;
	if (error_is_fatal(*s->target->error))
		scheduler_abandon(s);
	return false;
}

bool scheduler_listen(struct scheduler *s, int timeout_ms)
{
	bool is_idle = timeout_ms > 0 && !s->target->tree.runnable.count;
	uint64_t start = is_idle ? monotonic_nanoseconds() : 0;
	struct ibudget_event event;
	bool heard = next_event(s, &event, timeout_ms);

	if (is_idle)
		realtime_note_idle(&s->model.realtime, start, timeout_ms * NS_PER_MS);
	while (heard) {
		apply_event(s, &event);
		if (event.type == IBUDGET_EVENT_QUIET && !s->running)
			return true;
		while (!(heard = next_event(s, &event, -1)) && !s->is_abandoned)
			;
	}
	return false;
}

static void await_quiet(struct scheduler *s)
{
	while (!scheduler_listen(s, -1) && !s->is_abandoned)
		;
}

void scheduler_await_outside(struct scheduler *s, const struct thread *waiter, uint64_t most)
{
	struct realtime *realtime = &s->model.realtime;
	uint64_t length = MIN(most, LONGEST_LISTEN);
	bool has_heard = scheduler_listen(s, (int)howmany(length, NS_PER_MS));
	g_autofree char *wait = NULL;

	if (!waiter)
		return;
	realtime->silence = has_heard ? 0 : realtime->silence + length;
	if (realtime->silence < LONG_WAIT || s->told_of_waiting || s->pause_wanted)
		return;
	wait = wait_describe(&s->model.waits, &s->target->symbols, waiter);
	log_info("T%u %s, which the outside world may bring", waiter->event.thread, wait);
	s->told_of_waiting = true;
}

void scheduler_start(struct scheduler *s, const struct schedule *setup, enum model_mode mode)
{
	struct target *target = s->target;
	const struct thread *first = tree_thread(&target->tree, 1);

	tree_for_each(thread, &target->tree)
		target_introduce(target, thread->event.thread);
	model_open(&s->model, &target->tree, setup, mode);
	s->has_started = true;
	target->random_bytes = setup->has_key ? &s->model.generator : NULL;
	send_rules(s);
	await_quiet(s);
	if (first->event.type != IBUDGET_EVENT_EXEC)
		note_program(s, first);
}

void scheduler_pause(struct scheduler *s)
{
	struct ibudget_request request = s->request;

	s->pause_wanted = true;
	/* One that could still reach its own stop would have the report of it withdrawn. */
	if (!s->running ||
	    process_state(tree_thread(&s->target->tree, s->model.current)->event.tid) != 't')
		return;
	request.flags = (request.flags | IBUDGET_F_KEEP_POINTS) & ~IBUDGET_F_TOTAL;
	request.count = 0;
	target_resume(s->target, s->model.current, &request);
}

void scheduler_abandon(struct scheduler *s)
{
	s->is_abandoned = true;
	s->pause_wanted = true;
}

uint64_t scheduler_total(const struct scheduler *s)
{
	const struct tree *tree = &s->target->tree;
	const struct thread *current = tree_thread(tree, s->model.current);

	return tree->instructions +
	       (s->running ? target_count(s->target, current) - current->event.instructions : 0);
}

void scheduler_advance(struct scheduler *s, const struct thread *thread,
		       struct ibudget_request *request, bool decides_call)
{
	if (decides_call && model_decide(&s->model, thread, request))
		send_rules(s);
	model_note_advance(&s->model, thread);
	s->running = true;
	target_resume(s->target, thread->event.thread, request);
	await_quiet(s);
}

void scheduler_time_out(struct scheduler *s, const struct thread *thread)
{
	uint64_t start = monotonic_nanoseconds(), before = vtime_now(&s->model.vtime);
	bool is_idle = !s->target->tree.runnable.count;
	int refusal;

	model_time_out(&s->model, thread);
	if (thread->state != THREAD_BLOCKED)
		return;
	refusal = target_control(s->target, thread, IBUDGET_C_TIME_OUT);
	/* A thread that has just woken, died or been hidden has an event on the way. */
	if (refusal && refusal != -EALREADY && refusal != -ESRCH && refusal != -EPERM)
		fail_refused(s->target->error, refusal);
	while (thread->state == THREAD_BLOCKED && !s->is_abandoned)
		await_quiet(s);
	if (is_idle)
		realtime_note_idle(&s->model.realtime, start, vtime_now(&s->model.vtime) - before);
}

/*
 * A stop takes each blocked thread out of its call. No thread may run until they are all back, and
 * in their old order, which decides whom the next futex call wakes. During a vfork, gdb keeps them
 * stopped until the child has done.
 */
void scheduler_restore_wait_order(struct scheduler *s)
{
	const struct waits *waits = &s->model.waits;
	uint64_t ticket = 0;

	while (s->model.is_out_of_order && !waits_vforker(waits) && !s->is_abandoned) {
		const struct thread *thread;

		if (waits->stopped.count) {
			await_quiet(s);
			ticket = 0;
			continue;
		}
		thread = waits_next_in_line(waits, ticket);
		/* The first is in its place once all the others have gone behind it. */
		if (thread && ticket && !target_control(s->target, thread, IBUDGET_C_REQUEUE))
			await_quiet(s);
		ticket = thread ? wait_of(waits, thread)->ticket : 0;
		s->model.is_out_of_order = thread;
	}
}

void scheduler_kill(struct scheduler *s)
{
	target_kill(s->target);
	if (s->running || s->has_more_news)
		target_kill_newborn(s->target, LAST_BREATH_MS);
}
