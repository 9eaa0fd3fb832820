// SPDX-License-Identifier: GPL-2.0
/* Which calls the model sees, and what becomes of each. */
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/random.h>

#include "model/hangups.h"
#include "model/model.h"
#include "model/openings.h"
#include "time/readings.h"
#include "world/sockets.h"

/* getrandom() may give less than it is asked for. Saved schedules depend on this limit. */
#define MAX_RANDOM_BYTES (32UL << 20)

static uint8_t rule_for(const struct model *model, const struct syscall *syscall)
{
	enum effect effect = syscall->effect;

	if (openings_need(&model->border, syscall) || ids_need(&model->ids, syscall) ||
	    syscall->wait == WAIT_LOCK ||
	    (syscall->opening == OPENING_TRACE && model->world.inputs.journal))
		return IBUDGET_RULE_ALWAYS;
	if (effect == EFFECT_CHILD_USAGE)
		return model_is_whole(model) ? IBUDGET_RULE_IF_ARG(syscall->other) :
					       IBUDGET_RULE_NEVER;
	if (effect == EFFECT_GET_CPU || effect == EFFECT_RSEQ)
		return IBUDGET_RULE_NEVER;
	if (effect && effect < EFFECT_CLOSE)
		return IBUDGET_RULE_ALWAYS;
	if (syscall->wait >= WAIT_POLL || syscall->use || syscall->timeout.kind < TIMEOUT_FUTEX)
		return world_rule(&model->world, syscall, false) ?:
								   model->mode == MODEL_DEBUGGED &&
				       (syscall->flags & SYSCALL_FAILS_AT_STOP);
	return model->mode == MODEL_DEBUGGED && (syscall->flags & SYSCALL_FAILS_AT_STOP) ?
		       IBUDGET_RULE_ALWAYS :
		       IBUDGET_RULE_IF_ARG(syscall->timeout.arg);
}

struct ibudget_intercept model_rules(const struct model *model)
{
	struct ibudget_intercept intercept = { .size = sizeof(intercept) };

	for (long nr = 0; nr < IBUDGET_NR_SYSCALLS; nr++) {
		intercept.rules[nr] = rule_for(model, syscall_of(nr));
		intercept.behind[nr] = world_rule(&model->world, syscall_of(nr), true);
	}
	pins_add_rules(&model->pins, &intercept);
	return intercept;
}

static void give_random_bytes(struct model *model, const struct call *call, uint64_t address,
			      uint64_t size)
{
	struct generator generator = model->generator;
	g_autofree void *bytes = NULL;
	ssize_t moved;

	size = MIN(size, MAX_RANDOM_BYTES);
	bytes = g_malloc(size + 1);
	generator_draw(&generator, bytes, size);
	moved = call_give(call, address, bytes, size, 0);
	if (moved > 0)
		call->request->result = moved;
	if (moved >= 0)
		model->generator = generator;
}

/* A read may give less than all of a vector. */
static void read_random_device(struct model *model, const struct call *call)
{
	const struct channel *channel =
		channel_of(&model->world.channels, call->thread, call_fd(call, 0));
	g_autoptr(GArray) spans = NULL;

	if (!channel || channel->kind != CHANNEL_RANDOM || call->syscall->wait != WAIT_INPUT ||
	    !model_is_whole(model))
		return;
	spans = array_new(struct span);
	buffers_stored(call, spans);
	array_for_each(const struct span, span, spans) {
		if (span->size && span->kind == SPAN_SHARED) {
			give_random_bytes(model, call, span->address, span->size);
			return;
		}
	}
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

static void decide_on_timer(struct model *model, const struct call *call)
{
	const struct channel *file =
		channel_of(&model->world.channels, call->thread, call_fd(call, 0));
	struct timer *timer = file ? file->timer : NULL;
	bool is_set;

	if (call->syscall->effect == EFFECT_TIMER_CREATE) {
		call->request->flags |= IBUDGET_F_BEHIND;
		return;
	}
	is_set = timers_decide(&model->timers, call, timer);
	readings_charge(&model->vtime, call);
	if (!is_set)
		return;
	/* The turn may now have to end sooner. */
	call_hold_behind(call);
	if (call->syscall->effect == EFFECT_TIMERFD_SET)
		world_tick(&model->world, timer, 0);
}

/* Format 1 leaves these to the kernel. */
static void decide_in_real_time(struct model *model, const struct call *call)
{
	enum effect effect = call->syscall->effect;

	if (effect == EFFECT_TIMES || effect == EFFECT_USAGE || effect == EFFECT_TIMERFD_SET)
		risks_add(&model->risks, RISK_TIME, call->thread,
			  "uses a clock that is not virtual");
	if (effect == EFFECT_ALARM || effect == EFFECT_ITIMER_SET || effect == EFFECT_TIMER_SET) {
		model->border.ordered_signals = true;
		wakers_judge_again(&model->wakers);
	}
}

static void decide_on_time(struct model *model, const struct call *call)
{
	enum effect effect = call->syscall->effect;

	if (effect < EFFECT_TIMES || (effect == EFFECT_TIMES && model_is_whole(model)))
		readings_answer(&model->vtime, call);
	else if (!model_is_whole(model))
		decide_in_real_time(model, call);
	else if (effect == EFFECT_USAGE || effect == EFFECT_UPTIME || effect == EFFECT_CHILD_USAGE)
		call->request->flags |= IBUDGET_F_BEHIND;
	else
		decide_on_timer(model, call);
}

static void take_effect(struct model *model, const struct call *call)
{
	unsigned int source = call->args[2] & ~GRND_NONBLOCK;
	enum effect effect = call->syscall->effect;

	if (pins_decide(&model->pins, call, model->cpus))
		return;
	if (effect && effect <= EFFECT_CHILD_USAGE)
		decide_on_time(model, call);
	else if (effect == EFFECT_RANDOM &&
		 (!source || source == GRND_RANDOM || source == GRND_INSECURE))
		give_random_bytes(model, call, call->args[0], call->args[1]);
	else if (effect == EFFECT_GET_CPUS)
		give_cpus(model, call);
	else if (effect == EFFECT_SYSTEM_V)
		system_v_decide(call);
	else if (call->syscall->wait == WAIT_LOCK)
		locks_note_call(&model->locks, call);
	else if (call->syscall->opening == OPENING_TRACE && call->args[0] == PTRACE_SYSCALL)
		risks_add(&model->risks, RISK_INPUT, call->thread,
			  "traces another's system calls, some of which a replay does not make,");
	else if (call->syscall->use == USE_READ)
		read_random_device(model, call);
	model->affinity_was_set |= effect == EFFECT_SET_CPUS;
	model->has_reached_out |= effect == EFFECT_SYSTEM_V || effect == EFFECT_NAMES_QUEUE;
	model->world.serves_pages |= effect == EFFECT_SERVES_PAGES;
}

bool model_decide(struct model *model, const struct thread *thread, struct ibudget_request *request)
{
	struct wait *wait = wait_of(&model->waits, thread);
	struct call call = call_of(thread, request);
	bool has_new_rules = openings_note(&model->border, &call);
	bool had_inside_waits = model->world.channels.has_inside_waits;
	struct deadline earlier = wait->timed.deadline;

	if (has_new_rules)
		wakers_judge_again(&model->wakers);
	request->call = IBUDGET_CALL_RUN;
	wait->nr = call.nr;
	memcpy(wait->args, call.args, sizeof(wait->args));
	wait->has_slept = false;
	wait->timed = (struct timed_wait){ 0 };
	exchange_of(&model->world.inputs, thread)->state = EXCHANGE_NONE;
	take_effect(model, &call);
	ids_decide(&model->ids, &call);
	if (call_will_run(&call) && call.syscall->timeout.kind)
		wait->timed = timed_wait_begin(&model->vtime, &call,
					       sockets_timeout(&model->world.channels, &call),
					       &wait->endless);
	if (wait->repeats_at && wait->repeats_at + 1 == thread->stamp)
		wait->timed.deadline = earlier;
	wait->repeats_at = 0;
	if (timed_wait_is_real(&model->vtime, &call))
		risks_add(&model->risks, RISK_TIME, thread,
			  "sleeps by a clock that is not virtual");
	/* A debugger's stop would fail it. */
	if (call_will_run(&call) && model->mode == MODEL_DEBUGGED &&
	    (call.syscall->flags & SYSCALL_FAILS_AT_STOP))
		call_substitute(&call);
	if (call_will_run(&call))
		world_decide(&model->world, &call);
	if (model->world.submissions.are_loose && !model->border.has_ring) {
		model->border.has_ring = true;
		wakers_judge_again(&model->wakers);
	}
	wait->is_input = exchange_of(&model->world.inputs, thread)->state;
	if (call.syscall->wait == WAIT_SELECT && !wait->is_input)
		hangups_note_select(wait, &call);
	model->has_closed_many |= call.syscall->effect == EFFECT_CLOSE_RANGE;
	wait->stamp = request->call == IBUDGET_CALL_ASK ? 0 : thread->stamp + 1;
	wait->is_watched =
		(request->flags & IBUDGET_F_BEHIND) ||
		(request->call == IBUDGET_CALL_RETURN && request->calls == thread->event.calls + 1);
	return has_new_rules || had_inside_waits != model->world.channels.has_inside_waits;
}
