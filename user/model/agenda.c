// SPDX-License-Identifier: GPL-2.0
#include "model/agenda.h"
#include "time/readings.h"
#include "world/sockets.h"

/* So that the tool hears now and then of a thread that does nothing but read a clock. */
#define MOST_READINGS 4096

static struct turn line_of(const struct model *model, const struct timer *timer)
{
	return timer->signal ? mail_line_of(&model->mail, timer) :
			       (struct turn){ .kind = TURN_TIMER, .thread = timer->setter };
}

static struct due due_at(const struct model *model, const struct deadline *deadline)
{
	return (struct due){ .in = vtime_due_in(&model->vtime, deadline),
			     .time = vtime_until(&model->vtime, deadline->at) };
}

/* A timer's line is dear to make, and is needed only when it is due or nothing else can happen. */
struct due agenda_on_the_wall(const struct model *model)
{
	const struct thread *thread = waits_earliest(&model->waits);
	const struct deadline *deadline =
		thread ? &wait_of(&model->waits, thread)->timed.deadline : NULL;
	const struct timer *timer = timers_earliest(&model->timers);
	struct due due = { .in = UINT64_MAX };

	if (timer && (!thread || timer->deadline.at <= deadline->at)) {
		due = due_at(model, &timer->deadline);
		if (!due.in || !model->tree->runnable.count)
			due.turn = line_of(model, timer);
	} else if (thread) {
		due = due_at(model, deadline);
		due.turn = (struct turn){ .kind = TURN_TIMEOUT, .thread = thread->event.thread };
	}
	return due;
}

/* For a deadline that is due on a CPU clock. The threads that have run get their time first. */
static struct turn once_paid(const struct vtime *vtime, struct vclock clock, struct turn line)
{
	const struct thread *creditor = vclock_creditor(vtime, clock);

	return creditor ? (struct turn){ TURN_TIME, creditor->event.thread,
					 .count = vtime_cpu_owed(vtime, creditor) } :
			  line;
}

struct due agenda_next(const struct model *model)
{
	struct due due = agenda_on_the_wall(model);
	uint64_t left;
	const struct timer *timer = timers_earliest_of_cpu(&model->timers, &left);

	if (timer && left < due.in)
		due = (struct due){ left ? (struct turn){ 0 } :
					   once_paid(&model->vtime, timer->clock,
						     line_of(model, timer)),
				    .in = left };
	if (!model->waits.has_cpu_sleeps)
		return due;
	tree_for_each_in(thread, model->tree, &model->waits.timed) {
		const struct timed_wait *timed = &wait_of(&model->waits, thread)->timed;

		if (timed->clock.kind == VCLOCK_WALL)
			continue;
		left = vclock_due_in(&model->vtime, timed->clock, &timed->deadline);
		if (left < due.in)
			due = (struct due){ once_paid(&model->vtime, timed->clock,
						      (struct turn){
							      .kind = TURN_TIMEOUT,
							      .thread = thread->event.thread }),
					    .in = left };
	}
	return due;
}

bool agenda_is_at_a_clock(const struct model *model, const struct thread *thread)
{
	struct call call = call_of(thread, NULL);
	const struct syscall *syscall = call.syscall;

	if (thread->event.type != IBUDGET_EVENT_SYSCALL)
		return false;
	if ((syscall->effect && syscall->effect <= LAST_EFFECT_OF_TIME) ||
	    syscall->effect == EFFECT_RING_ENTER)
		return true;
	if (syscall->timeout.kind == TIMEOUT_MILLISECONDS)
		return (int)call.args[syscall->timeout.arg] > 0;
	return syscall->timeout.kind > TIMEOUT_MILLISECONDS ?
		       call.args[syscall->timeout.arg] :
		       sockets_timeout(&model->world.channels, &call);
}

static bool looks_at_cpu_time(const struct model *model, const struct thread *thread)
{
	const struct wait *wait = wait_of(&model->waits, thread);
	struct call call = call_of(thread, NULL);

	if (wait->is_unfinished)
		return syscall_of(wait->nr)->effect == EFFECT_CHILD_USAGE;
	return thread->event.type == IBUDGET_EVENT_SYSCALL &&
	       readings_are_of_cpu(&model->vtime, &call);
}

bool agenda_time(const struct model *model, struct turn *turn)
{
	const struct vtime *vtime = &model->vtime;
	bool is_owed = vtime_owed(vtime) >= VTIME_GRAIN, is_cpu_wanted = false;

	tree_for_each_in(thread, model->tree, &model->tree->runnable) {
		if (is_owed && (agenda_is_at_a_clock(model, thread) ||
				(wait_of(&model->waits, thread)->is_unfinished &&
				 wait_of(&model->waits, thread)->timed.remainder))) {
			*turn = (struct turn){ .kind = TURN_TIME, .count = vtime_owed(vtime) };
			return true;
		}
		is_cpu_wanted = is_cpu_wanted || looks_at_cpu_time(model, thread);
	}
	if (!is_cpu_wanted)
		return false;
	tree_for_each(thread, model->tree) {
		*turn = (struct turn){ TURN_TIME, thread->event.thread,
				       .count = vtime_cpu_owed(vtime, thread) };
		if (turn->count >= VTIME_GRAIN)
			return true;
	}
	return false;
}

void agenda_allow_readings(struct model *model, const struct thread *thread, struct leeway leeway,
			   struct ibudget_request *request)
{
	struct ibudget_readings *readings = &model->readings;
	uint64_t done = thread->event.instructions;

	if (leeway.until <= done || !model_is_whole(model))
		return;
	readings->time = vtime_now(&model->vtime);
	readings->count = MOST_READINGS;
	readings->until = leeway.until;
	if (leeway.heeds_agenda) {
		/* Both the readings and the instructions bring a deadline nearer. */
		uint64_t half = agenda_next(model).in / 2;

		readings->count = MIN(readings->count, half / readings->step);
		readings->until =
			MIN(readings->until,
			    done + MIN(half, less(VTIME_GRAIN, vtime_owed(&model->vtime))));
	}
	request->flags |= IBUDGET_F_READINGS;
	request->readings = (uintptr_t)readings;
}
