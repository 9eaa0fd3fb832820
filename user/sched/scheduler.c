// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "base/error.h"
#include "base/log.h"
#include "base/monotonic.h"
#include "model/deadlock.h"
#include "proc/refusal.h"
#include "sched/release.h"
#include "sched/scheduler.h"

#define FLAGS                                                                                      \
	(IBUDGET_F_HOLD | IBUDGET_F_HOLD_AT_EXEC | IBUDGET_F_FOLLOW | IBUDGET_F_TURNS |            \
	 IBUDGET_F_TOTAL | IBUDGET_F_REST_STOPPED | IBUDGET_F_HALTS)
#define LONG_WAIT (3 * NS_PER_SECOND)
/* If the whole machine is frozen for an hour, only a wait of this length counts as idle. */
#define LONGEST_LISTEN NS_PER_SECOND
/* The longest that a thread is given to finish a fork() once it has been killed. */
#define LAST_BREATH_MS 200
/* A debugger may have stopped the thread for a moment. */
#define TRIES_FOR_A_FAULT 12
#define PAUSE_BEFORE_A_FAULT_US 250000

static void send_rules(const struct scheduler *s)
{
	struct ibudget_intercept rules = model_rules(&s->model);

	if (s->model.mode != MODEL_ATTACHED)
		target_intercept(s->target, &rules);
}

static void note_program(struct scheduler *s, const struct thread *thread)
{
	risks_note_program(&s->model.risks, thread, thread->event.tid == s->target->randomised);
}

/* Under a debugger a stop looks like a tracer's, and is the debugger's affair. */
static bool is_halted(const struct tree *tree, const struct thread *thread)
{
	pid_t tid = thread->event.tid;
	char state = process_state(tid);

	return state == 'T' ||
	       (state == 't' && tree_knows_id(tree, procfs_status(tid, "TracerPid:")));
}

/* The module says only that there are such threads among those that it holds. */
static void find_halted(struct scheduler *s)
{
	struct tree *tree = &s->target->tree;

	s->has_halted = false;
	tree_for_each(thread, tree) {
		bool was_halted = thread_is_halted(thread), is_late, is;

		is_late = bitset_has(&s->model.waits.late, thread->event.thread);
		if (thread->state == THREAD_EXITED ||
		    !((thread->event.flags & IBUDGET_E_HELD) || is_late))
			continue;
		is = is_halted(tree, thread);
		s->has_halted |= is;
		if (is == was_halted || is_late)
			continue;
		thread->event.flags ^= IBUDGET_E_HALTED;
		tree_set_blocked(tree, thread, is);
		wait_of(&s->model.waits, thread)->waker = WAKER_UNJUDGED;
	}
}

static void apply_event(struct scheduler *s, struct ibudget_event *event)
{
	const struct thread *thread;

	model_recast(&s->model, event);
	thread = target_apply(s->target, event);
	if (gap_of(event))
		gap_fail(s->target->error, ERROR_DIVERGED, event, "the turns cannot be kept");
	s->has_more_news = event->type != IBUDGET_EVENT_QUIET;
	if (event->type == IBUDGET_EVENT_QUIET || event->type == IBUDGET_EVENT_SIGNAL)
		model_note_news(&s->model, event);
	if (event->type == IBUDGET_EVENT_QUIET &&
	    (s->has_halted || (event->flags & IBUDGET_E_HALTED)))
		find_halted(s);
	if (!thread)
		return;
	s->running &= event->thread != s->model.current;
	/* A debugger has armed T1 in front of its first instruction, with no exec to show for it. */
	if (event->type == IBUDGET_EVENT_EXPIRED && event->thread == 1 &&
	    thread->earlier_state == THREAD_UNBORN)
		target_pin(s->target, thread);
	if (event->type == IBUDGET_EVENT_EXEC)
		note_program(s, thread);
	if (event->type == IBUDGET_EVENT_EXEC && s->model.pins.tree)
		target_renew_grant(s->target, thread);
	model_note_event(&s->model, thread);
}

static bool next_event(struct scheduler *s, struct ibudget_event *event, int timeout_ms)
{
	if (!s->is_abandoned && s->host.next_event(s->host.context, event, timeout_ms))
		return true;
	if (error_is_fatal(*s->target->error))
		scheduler_abandon(s);
	return false;
}

static bool listen_until_quiet(struct scheduler *s, int timeout_ms, bool is_for_outside)
{
	bool is_idle = timeout_ms > 0 && !s->target->tree.runnable.count;
	uint64_t start = is_idle ? monotonic_nanoseconds() : 0;
	struct ibudget_event event;
	bool heard = next_event(s, &event, timeout_ms);

	if (is_idle)
		model_note_idle(&s->model,
				MIN(monotonic_nanoseconds() - start, timeout_ms * NS_PER_MS),
				is_for_outside);
	while (heard) {
		apply_event(s, &event);
		if (event.thread == s->model.current && s->legs)
			s->legs = event.flags & IBUDGET_E_PASSED ? s->legs - 1 : 0;
		if ((event.type == IBUDGET_EVENT_QUIET && !s->running) ||
		    (event.flags & IBUDGET_E_PASSED))
			return true;
		while (!(heard = next_event(s, &event, -1)) && !s->is_abandoned)
			;
	}
	return false;
}

static void await_quiet(struct scheduler *s)
{
	while (!listen_until_quiet(s, -1, false) && !s->is_abandoned)
		;
}

/* Does what the model has asked for, and waits for what comes of all that the tool has done. */
static void settle(struct scheduler *s)
{
	struct model *model = &s->model;

	while ((model->mail.order.thread || model->world.stirs) && !s->is_abandoned) {
		unsigned int stirs = model->world.stirs;
		struct signal_order order = model->mail.order;

		model->mail.order.thread = NULL;
		if (order.thread)
			target_signal(s->target, &order);
		if (target_settle(s->target))
			await_quiet(s);
		model->world.stirs -= stirs;
		model->mail.own = model->mail.order.thread ? model->mail.own : 0;
	}
}

bool scheduler_listen(struct scheduler *s, int timeout_ms)
{
	bool has_heard = listen_until_quiet(s, timeout_ms, false);

	settle(s);
	return has_heard;
}

/* The module has held it all along. */
static void bring_input(struct scheduler *s, const struct thread *thread)
{
	struct ibudget_event event = thread->event;

	bitset_put(&s->model.waits.late, event.thread, false);
	event.type = IBUDGET_EVENT_WOKEN;
	event.flags |= IBUDGET_E_HELD;
	event.detail = 0;
	apply_event(s, &event);
	s->has_more_news = false;
	if (s->has_halted)
		find_halted(s);
	settle(s);
}

void scheduler_bring_inputs(struct scheduler *s)
{
	tree_for_each_in(thread, &s->target->tree, &s->model.waits.late)
		bring_input(s, thread);
}

void scheduler_await_outside(struct scheduler *s, const struct thread *waiter, uint64_t most)
{
	uint64_t length = MIN(most, LONGEST_LISTEN);
	struct model *model = &s->model;
	g_autofree char *wait = NULL;
	bool has_heard;

	if (waiter && bitset_has(&model->waits.late, waiter->event.thread)) {
		bring_input(s, waiter);
		return;
	}
	has_heard = listen_until_quiet(s, (int)howmany(length, NS_PER_MS), true);
	settle(s);
	if (!waiter)
		return;
	model->silence = has_heard ? 0 : model->silence + length;
	if (model->silence < LONG_WAIT || s->told_of_waiting || s->pause_wanted)
		return;
	wait = wait_describe(&model->wakers, &s->target->symbols, waiter);
	log_info("T%u %s, which the outside world may bring", waiter->event.thread, wait);
	s->told_of_waiting = true;
}

bool scheduler_prepare(struct scheduler *s, const struct schedule *setup, enum model_mode mode)
{
	bool is_whole = setup->version > 1 && mode != MODEL_ATTACHED;

	if (!s->clock.kind && !clock_pick(&s->clock, s->target, setup, mode != MODEL_LAUNCHED))
		return false;
	s->target->tree.rule.clock = s->clock.kind;
	s->request = clock_request(&s->clock, s->target);
	s->request.flags |= FLAGS | (is_whole ? IBUDGET_F_SIGNALS : 0);
	/* Left to itself, it would write to placeholders, and connect to the recording's peers. */
	if (setup->journal && !setup->journal->is_written && !setup->inputs.is_optional &&
	    mode == MODEL_LAUNCHED)
		s->request.flags |= IBUDGET_F_EXITKILL;
	s->target->hides_vdso = is_whole;
	return true;
}

/* With no obstacle, the user has asked for them. */
static void warn_of_real_ids(struct scheduler *s, const struct thread *first)
{
	risks_note_difference(&s->model.risks, "its process ids are not the recorded ones");
	if (s->target->id_obstacle)
		risks_add(&s->model.risks, RISK_IDS, first, "has a real process id, since %s,",
			  s->target->id_obstacle);
}

void scheduler_start(struct scheduler *s, const struct schedule *setup, const char *source,
		     enum model_mode mode)
{
	struct target *target = s->target;
	const struct thread *first = tree_thread(&target->tree, 1);

	tree_for_each(thread, &target->tree)
		target_introduce(target, thread->event.thread);
	model_open(&s->model, &target->tree, setup, mode);
	model_set_ids(&s->model, setup, target->first_pid);
	if (target->pins && model_is_whole(&s->model))
		pins_open(&s->model.pins, &s->model.vtime, &s->model.generator, setup, source);
	s->has_started = true;
	target->random_bytes = setup->has_key ? &s->model.generator : NULL;
	send_rules(s);
	await_quiet(s);
	if (first->event.type != IBUDGET_EVENT_EXEC)
		note_program(s, first);
	if (s->model.ids.are_stale)
		warn_of_real_ids(s, first);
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

static void fail_call(const struct scheduler *s, const struct thread *thread)
{
	for (int i = 0; i < TRIES_FOR_A_FAULT; i++) {
		if (target_control(s->target, thread, IBUDGET_C_FAULT) != -EAGAIN)
			return;
		g_usleep(PAUSE_BEFORE_A_FAULT_US);
	}
	diverge(s->target->error,
		"T%u has been stopped, and cannot be told how its sleep has ended; run it again without that stop",
		thread->event.thread);
}

/* Waits on this set are recorded from now on, so those that are under way have to begin again. */
static void call_off_waits(struct scheduler *s, const struct channel *set)
{
	struct model *model = &s->model;

	tree_for_each_in(thread, model->tree, &model->tree->blocked) {
		struct call call = call_of(thread, NULL);

		if (call.syscall->wait != WAIT_EPOLL ||
		    channel_of(&model->world.channels, thread, call_fd(&call, 0)) != set)
			continue;
		wait_of(&model->waits, thread)->repeats_at = thread->stamp;
		model->world.stirs += !target_control(s->target, thread, IBUDGET_C_TIME_OUT) ||
				      !target_control(s->target, thread, IBUDGET_C_INTERRUPT);
	}
}

void scheduler_resume(struct scheduler *s, const struct thread *thread,
		      const struct ibudget_request *request)
{
	s->running = true;
	target_resume(s->target, thread->event.thread, request);
}

struct ibudget_request scheduler_sequel(const struct ibudget_request *request)
{
	struct ibudget_request sequel = *request;

	sequel.flags &= ~(IBUDGET_F_BEHIND | IBUDGET_F_RESTART | IBUDGET_F_SET_REGS |
			  IBUDGET_F_RETIRE | IBUDGET_F_READINGS);
	sequel.flags |= IBUDGET_F_KEEP_POINTS;
	sequel.call = IBUDGET_CALL_ASK;
	sequel.nr_points = 0;
	sequel.result = 0;
	sequel.points = sequel.registers = sequel.readings = 0;
	sequel.substitute = (struct ibudget_substitute){ 0 };
	return sequel;
}

void scheduler_relay(struct scheduler *s, const struct ibudget_leg *legs, unsigned int count)
{
	s->legs = target_relay(s->target, legs, count) ? count : 0;
}

void scheduler_begin(struct scheduler *s, const struct thread *thread,
		     struct ibudget_request *request, bool may_decide, struct leeway leeway)
{
	if (s->legs) {
		pins_note_leg(&s->model.pins, thread);
		model_note_advance(&s->model, thread, request);
		s->running = true;
		return;
	}
	if (!model_finish_call(&s->model, thread))
		fail_call(s, thread);
	/* A handler goes first, as it would had the thread been held short of the call. */
	may_decide &= !model_may_have_signal(&s->model, thread);
	if (may_decide && thread->event.type == IBUDGET_EVENT_SYSCALL &&
	    model_decide(&s->model, thread, request))
		send_rules(s);
	if (s->model.world.channels.newly_mixed && model_is_whole(&s->model))
		call_off_waits(s, g_steal_pointer(&s->model.world.channels.newly_mixed));
	settle(s);
	if (thread->state != THREAD_RUNNABLE)
		return;
	pins_prepare(&s->model.pins, thread, may_decide, request);
	model_note_advance(&s->model, thread, request);
	agenda_allow_readings(&s->model, thread, leeway, request);
	scheduler_resume(s, thread, request);
}

bool scheduler_wait(struct scheduler *s, int timeout_ms)
{
	if (s->running && timeout_ms < 0)
		await_quiet(s);
	else if (s->running && !listen_until_quiet(s, timeout_ms, false) && !s->is_abandoned)
		return false;
	settle(s);
	return true;
}

void scheduler_advance(struct scheduler *s, const struct thread *thread,
		       struct ibudget_request *request, bool may_decide, struct leeway leeway)
{
	scheduler_begin(s, thread, request, may_decide, leeway);
	scheduler_wait(s, -1);
}

static void end_wait(struct scheduler *s, const struct thread *thread)
{
	int refusal;

	if (bitset_has(&s->model.waits.late, thread->event.thread)) {
		bring_input(s, thread);
		return;
	}
	refusal = target_control(s->target, thread, IBUDGET_C_TIME_OUT);
	/* A thread that has just woken, died or been hidden has an event on the way. */
	if (refusal && refusal != -EALREADY && refusal != -ESRCH && refusal != -EPERM)
		fail_refused(s->target->error, refusal);
	while (thread->state == THREAD_BLOCKED && !thread_is_halted(thread) && !s->is_abandoned)
		await_quiet(s);
}

/* A timeout ends a wait on its ring, however many completions that was for. */
static void end_waits_on(struct scheduler *s, const struct ring *ring)
{
	struct world *world = &s->model.world;

	tree_for_each_in(thread, &s->target->tree, &s->target->tree.blocked) {
		struct call call = call_of(thread, NULL);

		if (submissions_ring_of(&world->submissions, &call) == ring)
			world->stirs += !target_control(s->target, thread, IBUDGET_C_INTERRUPT);
	}
	settle(s);
}

void scheduler_take(struct scheduler *s, const struct turn *turn)
{
	uint64_t start = monotonic_nanoseconds(), before = vtime_now(&s->model.vtime);
	bool is_idle = !s->target->tree.runnable.count;

	model_take(&s->model, turn);
	if (turn->kind == TURN_TIMEOUT)
		end_wait(s, tree_thread(&s->target->tree, turn->thread));
	settle(s);
	if (turn->kind == TURN_TIMER && s->model.world.timed_out)
		end_waits_on(s, s->model.world.timed_out);
	if (is_idle)
		model_note_idle(
			&s->model,
			MIN(monotonic_nanoseconds() - start, vtime_now(&s->model.vtime) - before),
			false);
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

void scheduler_let_go(struct scheduler *s)
{
	if (s->has_started && s->target->device)
		release_all(s->target, &s->model);
}
