// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sched.h>
#include <sys/random.h>

#include "arch/arch.h"
#include "base/error.h"
#include "base/monotonic.h"
#include "model/model.h"
#include "proc/process.h"

/* getrandom() may give less than it is asked for. Saved schedules depend on this limit. */
#define MAX_RANDOM_BYTES (32UL << 20)

void model_open(struct model *model, const struct tree *tree, const struct schedule *setup,
		enum model_mode mode)
{
	*model = (struct model){
		.tree = tree,
		.mode = mode,
		.vtime = { .tree = tree, .is_bypassed = mode == MODEL_ATTACHED || setup->no_pin },
		.realtime = { .vtime = &model->vtime, .timers = array_new(struct armed_timer) },
		.generator = { setup->has_key ? setup->key : NULL, setup->seed },
		.cpus = setup->cpus,
		.timeouts = { .vtime = &model->vtime, .of_sockets = g_hash_table_new(NULL, NULL) },
		.waits = { .tree = tree, .of = array_new(struct wait) },
		.wakers = { .waits = &model->waits,
			    .border = &model->border,
			    .realtime = &model->realtime },
		.risks = { .tree = tree, .are_ignored = mode == MODEL_ATTACHED },
	};
	border_open(&model->border, tree, mode == MODEL_ATTACHED);
}

void model_close(struct model *model)
{
	g_hash_table_unref(model->timeouts.of_sockets);
	g_array_unref(model->realtime.timers);
	g_array_unref(model->border.foreign);
	waits_close(&model->waits);
	risks_free(&model->risks);
}

/* Once there has been input, there is no more to learn from reads. */
static bool watches_reads(const struct model *model)
{
	return !model->risks.of[RISK_INPUT] || model->feeder.feed;
}

struct ibudget_intercept model_rules(const struct model *model)
{
	struct ibudget_intercept intercept = { .size = sizeof(intercept) };

	for (long nr = 0; nr < IBUDGET_NR_SYSCALLS; nr++) {
		const struct syscall *syscall = syscall_of(nr);

		if (syscall->timeout.kind == TIMEOUT_FUTEX)
			intercept.rules[nr] = IBUDGET_RULE_IF_ARG(syscall->timeout.arg);
		else if ((syscall->effect &&
			  (syscall->effect != EFFECT_READ || watches_reads(model))) ||
			 openings_need(&model->border, syscall) ||
			 timeouts_need(&model->timeouts, syscall))
			intercept.rules[nr] = IBUDGET_RULE_ALWAYS;
	}
	return intercept;
}

static void give_random_bytes(struct model *model, const struct call *call)
{
	size_t size = MIN(call->args[1], MAX_RANDOM_BYTES);
	unsigned int source = call->args[2] & ~GRND_NONBLOCK;
	struct generator generator = model->generator;
	g_autofree void *bytes = NULL;
	ssize_t moved;

	if (source && source != GRND_RANDOM && source != GRND_INSECURE)
		return;
	bytes = g_malloc(size + 1);
	generator_draw(&generator, bytes, size);
	moved = call_give(call, call->args[0], bytes, size, 0);
	if (moved > 0)
		call->request->result = moved;
	if (moved >= 0)
		model->generator = generator;
}

/*
 * Programs size their thread pools by this, and the C library its arenas. A schedule saves only how
 * many CPUs there are, so every run sees them numbered from 0.
 */
static void give_cpus(const struct model *model, const struct call *call)
{
	uint64_t count = model->cpus ?: process_cpus(call->thread->event.tid);
	size_t size = CPU_ALLOC_SIZE(count), room = (unsigned int)call->args[1];
	cpu_set_t *cpus;

	if (!count || room < size || room % sizeof(long) || model->affinity_was_set)
		return;
	cpus = g_malloc0(size);
	for (size_t cpu = 0; cpu < count; cpu++)
		CPU_SET_S(cpu, size, cpus);
	call_give(call, call->args[2], cpus, size, (long)size);
	g_free(cpus);
}

/* Returns whether reads need no more looking at. */
static bool check_read(struct model *model, const struct call *call)
{
	const struct feeder *feeder = &model->feeder;
	int fd = (int)call->args[0];

	if (!watches_reads(model))
		return !openings_need(&model->border, call->syscall);
	if (feeder->feed && feeder->feed(feeder->context, call->thread->event.tid, fd))
		return false;
	if (reach_of_descriptor(&model->border, call->thread, fd) == REACH_OUTSIDE)
		risks_add(&model->risks, RISK_INPUT, call->thread,
			  "reads outside input from descriptor %d", fd);
	return !watches_reads(model);
}

/* Returns whether the rules have changed. */
static bool take_effect(struct model *model, const struct call *call, struct wait *wait)
{
	switch ((enum effect)call->syscall->effect) {
	case EFFECT_CLOCK_GETTIME:
	case EFFECT_GETTIMEOFDAY:
	case EFFECT_TIME:
		if (vtime_answer(&model->vtime, call))
			model->realtime.idle_at_reading = model->realtime.idle;
		break;
	case EFFECT_TIMED_WAIT:
		wait->timed = timed_wait_begin(&model->vtime, call, &wait->endless);
		break;
	case EFFECT_RANDOM:
		give_random_bytes(model, call);
		break;
	case EFFECT_GET_CPUS:
		give_cpus(model, call);
		break;
	case EFFECT_SET_CPUS:
		model->affinity_was_set = true;
		break;
	case EFFECT_READ:
		return check_read(model, call);
	case EFFECT_SOCKET_OPTION:
		timeouts_note_option(&model->timeouts, call);
		break;
	case EFFECT_ALARM:
	case EFFECT_ITIMER:
	case EFFECT_TIMER:
	case EFFECT_TIMER_DELETE:
		timers_note_call(&model->realtime, call);
		break;
	case EFFECT_TIMERFD:
		timers_note_call(&model->realtime, call);
		__attribute__((__fallthrough__));
	case EFFECT_REAL_TIME:
		risks_add(&model->risks, RISK_TIME, call->thread,
			  "uses a clock that is not virtual");
		break;
	case EFFECT_NONE:
	case EFFECT_YIELD: /* a policy may end a turn at these two */
	case EFFECT_EXIT_GROUP:
		break;
	}
	return false;
}

bool model_decide(struct model *model, const struct thread *thread, struct ibudget_request *request)
{
	struct wait *wait = wait_of(&model->waits, thread);
	struct call call = call_of(thread, request);
	struct timeouts *timeouts = &model->timeouts;
	bool has_new_rules;

	request->call = IBUDGET_CALL_RUN;
	wait->timed = (struct timed_wait){ 0 };
	wait->has_foreseen = false;
	has_new_rules = take_effect(model, &call, wait);
	if (timeouts_need(timeouts, call.syscall) && !wait->timed.call) {
		has_new_rules |= !timeouts->has_hidden_memory;
		wait->has_foreseen = timeouts->has_hidden_memory;
		wait->foreseen_timeout = timeouts_read(timeouts, &call);
		timeouts->has_hidden_memory = true;
	}
	if (!openings_note(&model->border, &call))
		return has_new_rules;
	wakers_judge_again(&model->wakers);
	return true;
}

void model_note_advance(struct model *model, const struct thread *thread)
{
	model->current = thread->event.thread;
	model->realtime.advanced_at = monotonic_nanoseconds();
	waits_forget_timeout(&model->waits, thread);
}

/* If that cannot be known, nor can the time, so the run ends. */
static uint64_t real_timeout_of(const struct model *model, const struct thread *thread,
				const struct wait *wait)
{
	struct call call = call_of(thread, NULL);
	uint64_t length = wait->timed.call ? 0 : timeouts_read(&model->timeouts, &call);

	if (length != TIMEOUT_UNREADABLE)
		return length;
	if (wait->has_foreseen)
		return wait->foreseen_timeout;
	if (model->mode != MODEL_ATTACHED)
		diverge(thread->memory.error,
			"T%u waits with a timeout in memory that cannot be read from outside, so the time cannot be kept; put the timeout in ordinary memory",
			thread->event.thread);
	return 1;
}

static void note_block(struct model *model, const struct thread *thread, struct wait *wait)
{
	const struct syscall *syscall = thread_syscall(thread);
	struct waits *waits = &model->waits;

	if (wait->ticket && wait->blocked_at == thread->event.instructions) {
		/* Only a tracer makes a signal that is ignored interrupt a call. */
		model->is_out_of_order |= model->mode != MODEL_LAUNCHED;
		return;
	}
	if (syscall->wait == WAIT_VFORK) {
		waits->last_vforker = thread->event.thread;
		waits->vfork_child = model->tree->nr_threads;
	}
	/* A handler has come before the call that was decided, and waits for something else. */
	if (syscall->effect != EFFECT_TIMED_WAIT || !thread->event.args[syscall->timeout.arg])
		wait->timed = (struct timed_wait){ 0 };
	wait->real_timeout = countdown_start(&model->realtime, real_timeout_of(model, thread, wait),
					     model->realtime.advanced_at);
	wakers_judge(&model->wakers, thread);
	wait->idle_at_deadline = model->realtime.idle + model_time_to(model, thread);
	wait->ticket = ++waits->tickets;
	wait->blocked_at = thread->event.instructions;
	if (wait->real_timeout.length)
		risks_add(&model->risks, RISK_TIME, thread, "waits with a timeout in real time");
}

/* No thread of the tree has woken it. */
static void note_wake(struct model *model, const struct thread *thread, struct wait *wait)
{
	bool was_blocked = thread->earlier_state == THREAD_BLOCKED;
	long result = (long)arch_return_value(thread);

	if (was_blocked && !wait->timed.timed_out && !wait->real_timeout.length &&
	    wait->waker == WAKER_OUTSIDE)
		model->woken = thread;
	/* These are what the calls with a timeout return when it has passed. */
	if ((result && result != -EAGAIN && result != -ETIMEDOUT && result != -ETIME) ||
	    !countdown_is_over(&wait->real_timeout))
		return;
	bitset_put(&model->waits.expired, thread->event.thread, true);
	/* If no thread has run meanwhile or could have, none has been kept waiting. */
	if (model->tree->runnable.count > was_blocked ||
	    model->realtime.advanced_at != wait->real_timeout.real)
		countdown_account(&model->realtime, &wait->real_timeout, &wait->earliness);
}

static struct remainder end_timed_wait(const struct model *model, const struct thread *thread,
				       struct timed_wait *timed)
{
	/* Otherwise a handler has come first, and the call is still to be made. */
	bool has_slept = thread->earlier_state == THREAD_BLOCKED ||
			 thread->event.type == IBUDGET_EVENT_WOKEN;
	struct remainder remainder = { has_slept && !timed->timed_out ? timed->remainder : 0,
				       vtime_to_timespec(model_time_to(model, thread)) };

	*timed = (struct timed_wait){ 0 };
	return remainder;
}

struct remainder model_note_event(struct model *model, const struct thread *thread)
{
	const struct ibudget_event *event = &thread->event;
	struct wait *wait = wait_of(&model->waits, thread);
	bool is_blocked = thread->state == THREAD_BLOCKED;
	struct remainder remainder = { 0 };

	if (event->type == IBUDGET_EVENT_EXEC)
		timers_note_exec(&model->realtime, event->pid);
	if (event->type == IBUDGET_EVENT_WOKEN && !event->detail)
		note_wake(model, thread, wait);
	if (thread->state == THREAD_EXITED) {
		timers_note_exit(&model->realtime, model->tree, event->pid);
		waits_forget_timeout(&model->waits, thread);
	} else if (is_blocked) {
		note_block(model, thread, wait);
	} else if (wait->timed.call && event->instructions >= wait->timed.call) {
		remainder = end_timed_wait(model, thread, &wait->timed);
	}
	bitset_put(&model->waits.timed, event->thread, is_blocked && wait->timed.call);
	bitset_put(&model->waits.stopped, event->thread,
		   is_blocked && (event->flags & IBUDGET_E_STOPPED));
	return remainder;
}

static void note_signal(struct model *model, int number)
{
	g_autofree char *name = ending_describe((struct ending){ ENDING_SIGNAL, number });

	/* Ctrl-C stops a debugger and goes no further, and SIGKILL is how it ends a run. */
	if (model->mode != MODEL_LAUNCHED && (number == SIGINT || number == SIGKILL))
		return;
	model->signal = number;
	timers_note_signal(&model->realtime);
	risks_add(&model->risks, RISK_SIGNAL, tree_thread(model->tree, model->current ?: 1),
		  "was the last to run when the asynchronous %s came", name);
}

void model_note_quiet(struct model *model, int signal)
{
	timers_check(&model->realtime);
	if (signal)
		note_signal(model, signal);
	else if (model->woken)
		risks_add(&model->risks, RISK_INPUT, model->woken,
			  "was woken from outside the program");
	model->woken = NULL;
}

void model_time_out(struct model *model, const struct thread *thread)
{
	struct wait *wait = wait_of(&model->waits, thread);

	if (thread->state == THREAD_BLOCKED) {
		vtime_skip_to(&model->vtime, wait->timed.deadline);
		wait->timed.timed_out = true;
	} else {
		vtime_skip_to(&model->vtime,
			      wait->real_timeout.virtual + wait->real_timeout.length);
		waits_forget_timeout(&model->waits, thread);
	}
}
