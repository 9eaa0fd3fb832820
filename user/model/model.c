// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "arch/arch.h"
#include "model/hangups.h"
#include "model/model.h"
#include "time/readings.h"

/* ERESTARTSYS and ERESTART_RESTARTBLOCK, which no header of the C library has. */
#define FIRST_RESTART_CODE 512
#define LAST_RESTART_CODE 516

void model_open(struct model *model, const struct tree *tree, const struct schedule *setup,
		enum model_mode mode)
{
	bool is_attached = mode == MODEL_ATTACHED, is_counted = setup->version < 2 || is_attached;

	*model = (struct model){
		.tree = tree,
		.mode = mode,
		.generator = { setup->has_key ? setup->key : NULL, setup->seed },
		.cpus = setup->cpus,
		.waits = { .tree = tree, .of = array_new(struct wait) },
		.wakers = { &model->waits, &model->border, &model->world, &model->locks,
			    .expects_deadlock = setup->expect.kind == ENDING_DEADLOCK },
		.risks = { .tree = tree, .are_ignored = is_attached },
	};
	vtime_open(&model->vtime, tree, is_counted, is_attached || (is_counted && setup->no_pin));
	model->readings = readings_for_module(&model->vtime);
	timers_open(&model->timers, &model->vtime);
	world_open(&model->world, setup, &model->timers, &model->risks, is_attached);
	border_open(&model->border, &model->world.channels, is_attached);
	locks_open(&model->locks, &model->world.channels);
	mail_open(&model->mail, &model->timers, setup->journal);
}

void model_set_ids(struct model *model, const struct schedule *setup, pid_t first_pid)
{
	model->ids = (struct ids){
		.tree = model->tree,
		.are_pinned = first_pid,
		.are_stale = !first_pid && setup->first_pid,
		.hides_group = first_pid && model->mode == MODEL_DEBUGGED,
	};
}

void model_close(struct model *model)
{
	pins_close(&model->pins);
	mail_close(&model->mail);
	locks_close(&model->locks);
	border_close(&model->border);
	world_close(&model->world);
	timers_close(&model->timers);
	vtime_close(&model->vtime);
	waits_close(&model->waits);
	risks_free(&model->risks);
}

/* That is left until now, so that the time lines in between are in what it is told. */
bool model_finish_call(struct model *model, const struct thread *thread)
{
	struct wait *wait = wait_of(&model->waits, thread);
	struct call call = wait_call(wait, thread);

	if (!wait->is_unfinished)
		return true;
	wait->is_unfinished = false;
	if (call.syscall->effect != EFFECT_CHILD_USAGE)
		return timed_wait_end(&wait->timed, &call,
				      model_is_whole(model) ? model_time_to(model, thread) :
							      wait->left);
	readings_correct(&model->vtime, &call, wait->result);
	return true;
}

bool model_may_have_signal(const struct model *model, const struct thread *thread)
{
	return wait_of(&model->waits, thread)->signals_seen != model->mail.count;
}

bool model_is_idle_for(const struct model *model, const struct thread *thread)
{
	const struct wait *wait = wait_of(&model->waits, thread);
	enum ibudget_event_type type = thread->event.type;

	return thread->state == THREAD_RUNNABLE && type != IBUDGET_EVENT_SYSCALL &&
	       type != IBUDGET_EVENT_MARK && !wait->is_unfinished && !wait->has_new_result &&
	       !model_may_have_signal(model, thread) && pins_are_idle_for(&model->pins, thread);
}

bool model_awaits_outside(const struct model *model)
{
	tree_for_each_in(thread, model->tree, &model->tree->blocked) {
		if (waker_of(&model->wakers, thread) >= WAKER_VISITOR)
			return true;
	}
	return false;
}

bool model_has_left_traces(const struct model *model)
{
	return !inputs_are_given(&model->world.inputs) || model->world.files.has_writes ||
	       model->world.inputs.has_reopened_output || model->has_reached_out ||
	       !model->ids.are_pinned || model->risks.first || model->risks.difference;
}

void model_fit_request(struct model *model, const struct thread *thread,
		       struct ibudget_request *request)
{
	channels_give_sets(&model->world.channels, thread, request);
	request->flags |= model->world.serves_pages ? IBUDGET_F_REST_ASLEEP : 0;
}

void model_note_advance(struct model *model, const struct thread *thread,
			struct ibudget_request *request)
{
	struct wait *wait = wait_of(&model->waits, thread);

	if (wait->has_new_result) {
		model->registers.mask = 0;
		if (wait->repeats_at)
			arch_set_repeat(&model->registers, thread->event.pc, wait->nr,
					wait->args[0]);
		else
			arch_set_result(&model->registers, wait->result);
		request->flags |= IBUDGET_F_SET_REGS;
		request->registers = (uintptr_t)&model->registers;
	}
	wait->has_new_result = false;
	model->current = thread->event.thread;
	model->has_woken_inside = false;
	wait->signals_seen = model->mail.count;
	model_fit_request(model, thread, request);
}

void model_recast(struct model *model, struct ibudget_event *event)
{
	const struct thread *thread = tree_thread(model->tree, event->thread);
	const struct wait *wait = thread ? wait_of(&model->waits, thread) : NULL;

	if (!thread || !(event->flags & IBUDGET_E_HELD) ||
	    thread_stamp_at(thread, event) != wait->stamp || wait->has_slept ||
	    exchange_of(&model->world.inputs, thread)->state != EXCHANGE_LATE)
		return;
	event->type = IBUDGET_EVENT_BLOCKED;
	event->flags &= ~IBUDGET_E_HELD;
	event->detail = wait->nr;
	memcpy(event->args, wait->args, sizeof(event->args));
	bitset_put(&model->waits.late, event->thread, true);
}

/* The call that its event tells of was not decided. */
static void adopt_call(struct model *model, const struct thread *thread, struct wait *wait)
{
	const struct ibudget_event *event = &thread->event;

	wait->nr = event->detail;
	memcpy(wait->args, event->args, sizeof(wait->args));
	wait->stamp = thread->stamp;
	wait->timed = (struct timed_wait){ 0 };
	wait->has_slept = false;
	wait->is_input = world_rule(&model->world, syscall_of(wait->nr), true);
	wait->is_watched = wait->is_input;
	exchange_of(&model->world.inputs, thread)->state = EXCHANGE_NONE;
}

static void note_block(struct model *model, const struct thread *thread, struct wait *wait)
{
	const struct ibudget_event *event = &thread->event;
	struct waits *waits = &model->waits;
	struct call call = call_of(thread, NULL);

	wait->waker = WAKER_UNJUDGED;
	if (event->detail == IBUDGET_NO_CALL || thread_is_halted(thread))
		return;
	if (wait->stamp != thread->stamp)
		adopt_call(model, thread, wait);
	if (wait->has_slept) {
		/* Only a tracer makes a signal that is ignored interrupt a call. */
		model->is_out_of_order |= model->mode != MODEL_LAUNCHED;
		return;
	}
	if (call.syscall->wait == WAIT_VFORK) {
		waits->last_vforker = event->thread;
		waits->vfork_child = model->tree->nr_threads;
	} else if (call.syscall->wait == WAIT_LOCK) {
		locks_note_call(&model->locks, &call);
	}
	wait->has_slept = true;
	wait->ticket = ++waits->tickets;
	world_note_block(&model->world, &call);
}

static void note_wake(struct model *model, const struct thread *thread, const struct wait *wait)
{
	const struct ibudget_event *event = &thread->event;

	if (event->type == IBUDGET_EVENT_BORN || event->detail == model->current)
		model->has_woken_inside |= event->type == IBUDGET_EVENT_BORN || !wait->is_input;
	if (event->type == IBUDGET_EVENT_BORN || event->detail || wait->timed.timed_out ||
	    thread->earlier_state != THREAD_BLOCKED || model->mail.own || model->world.stirs)
		return;
	model->has_had_visitor |= wait->waker == WAKER_VISITOR;
	if (!wait->is_input && wait->waker > WAKER_SIGNAL && wait->waker != WAKER_READER &&
	    syscall_of(wait->nr)->wait != WAIT_HALT && wait->stamp == thread->stamp)
		model->woken = thread;
}

/* If a handler is to fail the call, x86's event still has the kernel's own code for a restart. */
static long result_of(const struct thread *thread)
{
	long result = (long)arch_return_value(thread);

	return result <= -FIRST_RESTART_CODE && result >= -LAST_RESTART_CODE ? -EINTR : result;
}

/* The thread is held right behind the call. */
static void note_result(struct model *model, const struct thread *thread, struct wait *wait)
{
	struct call call = wait_call(wait, thread);
	long result = result_of(thread);
	bool restarts = thread->event.flags & IBUDGET_E_RESTARTS;
	enum effect effect = call.syscall->effect;

	wait->has_new_result = wait->repeats_at == wait->stamp && (!result || result == -EINTR);
	wait->repeats_at = wait->has_new_result ? wait->repeats_at : 0;
	/* Its time may have been up just as it ended. */
	wait->timed.timed_out &= !restarts && result == -call.syscall->timeout.error;
	wait->result = result;
	wait->left = model_time_to(model, thread);
	wait->is_unfinished = !restarts && wait->timed.is_set &&
			      (wait->has_slept || thread->event.type == IBUDGET_EVENT_WOKEN);
	if (call.syscall->wait >= WAIT_POLL && thread->event.type == IBUDGET_EVENT_WOKEN &&
	    !restarts && result > 0 && !wait->is_input && model_is_whole(model))
		bitset_put(&model->waits.polled, thread->event.thread, true);
	if (!wait->is_watched)
		return;
	if (!restarts && effect == EFFECT_CHILD_USAGE)
		wait->is_unfinished = true;
	else if (result >= 0 && (effect == EFFECT_USAGE || effect == EFFECT_UPTIME) &&
		 model_is_whole(model))
		readings_correct(&model->vtime, &call, result);
	else if (result >= 0 && effect == EFFECT_TIMER_CREATE)
		timers_note_creation(&model->timers, &call);
	else if (result >= 0 && effect == EFFECT_SYSTEM_V)
		system_v_note(&model->border, &call, result);
	if (model->border.ordered_signals && wait->is_input &&
	    thread->event.thread == model->current && inputs_are_kept(&model->world.inputs))
		model->may_have_raised = thread;
	if (world_finish(&model->world, &call, result,
			 restarts || result == -EINTR || wait->timed.timed_out))
		mail_send(&model->mail,
			  (struct signal_order){ thread, SIGPIPE, .is_to_thread = true });
}

static void note_hold(struct model *model, const struct thread *thread, struct wait *wait)
{
	const struct ibudget_event *event = &thread->event;

	if (event->type == IBUDGET_EVENT_WOKEN || event->type == IBUDGET_EVENT_BORN)
		note_wake(model, thread, wait);
	if (wait->stamp != thread->stamp &&
	    (event->type == IBUDGET_EVENT_RETURNED || event->type == IBUDGET_EVENT_WOKE))
		adopt_call(model, thread, wait);
	if (wait->stamp && wait->stamp == thread->stamp && event->type != IBUDGET_EVENT_EXEC &&
	    (event->type != IBUDGET_EVENT_SYSCALL || wait->is_watched))
		note_result(model, thread, wait);
	else if (thread->stamp > wait->stamp && thread->stamp != wait->ended_at)
		wait->is_input = false;
	/* Otherwise it has yet to make the call. */
	if (thread->stamp >= wait->stamp) {
		wait->ended_at = wait->stamp == thread->stamp ? wait->stamp : 0;
		wait->stamp = 0;
	}
}

static void note_exit(struct model *model, const struct thread *thread)
{
	bitset_put(&model->waits.late, thread->event.thread, false);
	if (tree_has_process(model->tree, thread->event.pid))
		return;
	timers_forget(&model->timers, thread, false);
	vtime_note_end(&model->vtime, thread);
}

/* Any event may be the first to tell of them. Only one thread runs at a time. */
static void note_readings(struct model *model, const struct ibudget_event *event)
{
	uint64_t count = less(event->readings, model->readings_seen);

	if (!count)
		return;
	model->readings_seen = event->readings;
	vtime_charge(&model->vtime, tree_thread(model->tree, model->current),
		     count * model->readings.step);
}

void model_note_event(struct model *model, const struct thread *thread)
{
	const struct ibudget_event *event = &thread->event;
	struct wait *wait = wait_of(&model->waits, thread);
	bool is_blocked = thread->state == THREAD_BLOCKED;
	g_autofree char *unmarked = pins_note_event(&model->pins, thread);

	note_readings(model, event);
	if (unmarked)
		risks_add(&model->risks, RISK_CPU, thread,
			  "maps '%s', whose code may ask the CPU what cannot be pinned,", unmarked);
	if (event->type == IBUDGET_EVENT_EXEC)
		timers_forget(&model->timers, thread, true);
	model->has_closed_many |=
		event->type == IBUDGET_EVENT_EXEC ||
		(thread->state == THREAD_EXITED && !tree_has_process(model->tree, event->pid));
	if (thread->state == THREAD_EXITED)
		note_exit(model, thread);
	else if (is_blocked)
		note_block(model, thread, wait);
	else
		note_hold(model, thread, wait);
	channels_follow(&model->world.channels, thread);
	bitset_put(&model->waits.timed, event->thread,
		   is_blocked && wait->timed.is_set && wait->stamp == thread->stamp &&
			   !thread_is_halted(thread));
	model->waits.has_cpu_sleeps |= wait->timed.is_set && wait->timed.clock.kind != VCLOCK_WALL;
	bitset_put(&model->waits.stopped, event->thread,
		   is_blocked && (event->flags & IBUDGET_E_STOPPED));
}

/* Ctrl-C stops a debugger and goes no further, SIGKILL ends its run, and it passes SIGCHLD on. */
static bool is_debuggers(const struct model *model, int number)
{
	return model->mode != MODEL_LAUNCHED &&
	       (number == SIGINT || number == SIGKILL || number == SIGCHLD);
}

static void note_outside_signal(struct model *model, int number)
{
	g_autofree char *name = signal_name(number);

	model->signal = number;
	model->has_had_visitor = true;
	model->woken = NULL;
	if (model->is_recorded)
		return;
	risks_note_difference(&model->risks, "%s came from outside", name);
	risks_add(&model->risks, RISK_SIGNAL, tree_thread(model->tree, model->current ?: 1),
		  "was the last to run when the asynchronous signal %s came", name);
}

static void add_hangups(struct model *model)
{
	tree_for_each_in(thread, model->tree, &model->waits.polled) {
		bitset_put(&model->waits.polled, thread->event.thread, false);
		if (model->has_closed_many && thread->state == THREAD_RUNNABLE)
			hangups_add(wait_of(&model->waits, thread), thread);
	}
	model->has_closed_many = false;
}

void model_note_news(struct model *model, const struct ibudget_event *event)
{
	int number = (int)event->detail;

	if (event->type == IBUDGET_EVENT_SIGNAL) {
		if (!event->args[IBUDGET_SIGNAL_SENDER] && number != model->mail.own &&
		    is_debuggers(model, number)) {
			model->mail.count++;
			return;
		}
		pins_note_signal(&model->pins, event);
		if (mail_note(&model->mail, event))
			note_outside_signal(model, number);
		return;
	}
	if (number && !model_is_whole(model) && !is_debuggers(model, number))
		note_outside_signal(model, number);
	if (model->woken && !number)
		risks_add(&model->risks, RISK_INPUT, model->woken,
			  "was woken from outside the program");
	model->woken = NULL;
	if (model->may_have_raised)
		mail_note_raised(&model->mail, g_steal_pointer(&model->may_have_raised), SIGIO);
	add_hangups(model);
	world_note_quiet(&model->world);
}

void model_note_idle(struct model *model, uint64_t time, bool was_for_outside)
{
	model->idle += time;
	model->vtime.waited += was_for_outside ? time : 0;
}

bool model_can_take(const struct model *model, const struct turn *turn)
{
	const struct thread *thread = tree_thread(model->tree, turn->thread);

	switch (turn->kind) {
	case TURN_TIMEOUT:
		return bitset_has(&model->waits.timed, turn->thread);
	case TURN_TIMER:
		return thread && timers_find(&model->timers, thread, 0);
	case TURN_SIGNAL:
		return thread && (thread->state != THREAD_EXITED || mail_has(&model->mail, turn));
	default:
		return thread || !turn->thread;
	}
}

void model_take(struct model *model, const struct turn *turn)
{
	const struct thread *thread = tree_thread(model->tree, turn->thread);
	struct timer *timer;

	if (turn->kind == TURN_TIMEOUT) {
		vclock_pass(&model->vtime, wait_of(&model->waits, thread)->timed.clock, thread,
			    model_time_to(model, thread));
		wait_of(&model->waits, thread)->timed.timed_out = true;
	} else if (turn->kind == TURN_TIMER) {
		timer = timers_find(&model->timers, thread, 0);
		timer->overrun = timer_expire(&model->timers, timer, thread);
		world_expire(&model->world, timer);
	} else if (turn->kind == TURN_SIGNAL) {
		mail_deliver(&model->mail, turn);
	} else if (thread) {
		vtime_pass_cpu(&model->vtime, thread, turn->count);
	} else {
		vtime_pass(&model->vtime, turn->count);
	}
}
