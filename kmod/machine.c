// SPDX-License-Identifier: GPL-2.0

#include <linux/minmax.h>

#include "machine.h"

/* No counter takes a shorter period. */
#define MIN_PERIOD 2

static u64 add_saturated(u64 a, u64 b)
{
	return a + min(b, IBUDGET_UNLIMITED - a);
}

void ibudget_machine_start(struct ibudget_machine *m, u64 count, bool total, u64 margin,
			   enum ibudget_engine engine)
{
	m->limit = total ? count : add_saturated(m->done, count);
	m->margin = margin;
	m->engine = engine;
	m->by_counter = false;
	if (m->state == IBUDGET_HELD)
		m->state = IBUDGET_FREE;
}

/* Record that a plan has been carried out. The caller may step where it was told to count. */
void ibudget_machine_enter(struct ibudget_machine *m, enum ibudget_state state)
{
	if (m->state == IBUDGET_AWAITING_EXEC)
		return;
	m->state = state;
	m->next_plan = min(m->limit, m->done + IBUDGET_STEPS_PER_PLAN);
	if (state != IBUDGET_HELD)
		return;
	/* An instruction that slips past the hold is then reported as an overshoot. */
	m->limit = m->done;
	if (!m->announce)
		m->lost = false;
	m->announce = 0;
	m->turn_end = 0;
	m->returned = false;
}

/* The thread has entered IBUDGET_STEPPING only to get past one instruction. */
void ibudget_machine_plan_after_step(struct ibudget_machine *m)
{
	m->next_plan = m->done;
}

void ibudget_machine_counted(struct ibudget_machine *m, u64 instructions)
{
	u64 refunded = min(instructions, m->refund);

	/* The rest was collected before it was known not to count. */
	m->done -= min(m->done, m->refund - refunded);
	m->refund = 0;
	instructions -= refunded;
	if (!instructions)
		return;
	m->done += instructions;
	m->by_counter = true;
	m->moved = true;
}

static void retire(struct ibudget_machine *m)
{
	m->done += m->engine != IBUDGET_ENGINE_NONE || m->state == IBUDGET_HELD;
	m->restarting = false;
	m->by_counter = false;
	m->moved = true;
}

/* Returns whether the thread may take another step with no new plan. */
bool ibudget_machine_stepped(struct ibudget_machine *m, enum ibudget_progress progress)
{
	switch (progress) {
	case IBUDGET_NOT_YET:
		break;
	case IBUDGET_RETIRED:
		retire(m);
		break;
	case IBUDGET_IN_SYSCALL:
		if (!m->restarting)
			retire(m);
		ibudget_machine_syscall_enter(m);
		return false;
	case IBUDGET_UNKNOWN:
		/* With no count to lose, it may still have passed a stop point. */
		m->lost |= m->has_points;
		m->inexact |= m->has_points;
		ibudget_machine_lose(m);
		return false;
	}
	return m->state == IBUDGET_STEPPING && m->done < m->next_plan;
}

void ibudget_machine_lose(struct ibudget_machine *m)
{
	if (m->engine == IBUDGET_ENGINE_NONE)
		return;
	m->lost = true;
	m->inexact = true;
}

/* The instruction that just ran does not count, but the counter cannot know that. */
void ibudget_machine_refund(struct ibudget_machine *m)
{
	m->refund += m->state == IBUDGET_COUNTING;
}

/* The thread has entered the kernel by an instruction that retires. */
void ibudget_machine_software_interrupt(struct ibudget_machine *m)
{
	m->calls += m->state == IBUDGET_COUNTING;
}

void ibudget_machine_syscall_enter(struct ibudget_machine *m)
{
	if (m->in_syscall)
		return;
	ibudget_machine_software_interrupt(m);
	if (m->restarting)
		ibudget_machine_refund(m);
	m->restarted = m->restarting;
	m->restarting = false;
	m->in_syscall = true;
}

void ibudget_machine_syscall_exit(struct ibudget_machine *m, bool restart)
{
	/* A call that seccomp denies is seen only as it returns. */
	ibudget_machine_syscall_enter(m);
	m->in_syscall = false;
	m->restarting = restart;
}

/* The call just entered will not run, and the thread is back in front of it. */
void ibudget_machine_undo_syscall(struct ibudget_machine *m)
{
	ibudget_machine_refund(m);
	if (m->state == IBUDGET_STEPPING) {
		m->done -= m->engine != IBUDGET_ENGINE_NONE;
		m->moved = false;
	}
	m->turn_end = IBUDGET_EVENT_SYSCALL;
}

/* The call that the thread is held in front of has been answered for it. A start must follow. */
void ibudget_machine_skip_syscall(struct ibudget_machine *m)
{
	m->state = IBUDGET_FREE;
	retire(m);
}

/* The system call in progress has made another thread runnable. */
void ibudget_machine_end_turn(struct ibudget_machine *m)
{
	if (!m->turn_end)
		m->turn_end = IBUDGET_EVENT_WOKE;
}

/* A handler or a debugger has taken the thread elsewhere: if its call runs again, it counts. */
void ibudget_machine_diverted(struct ibudget_machine *m)
{
	m->restarting = false;
}

void ibudget_machine_exec(struct ibudget_machine *m, bool announce)
{
	if (m->state == IBUDGET_AWAITING_EXEC)
		m->state = IBUDGET_FREE;
	if (announce)
		m->announce = IBUDGET_EVENT_EXEC;
}

static u32 reason_to_stop(const struct ibudget_machine *m, bool at_point)
{
	if (m->announce)
		return m->announce;
	/* The call is counted, but it is not over. */
	if (m->restarting && !m->handler_is_next && m->state != IBUDGET_HELD)
		return 0;
	if (m->lost)
		return IBUDGET_EVENT_LOST;
	if (m->done > m->limit)
		return IBUDGET_EVENT_OVERSHOT;
	if (m->state == IBUDGET_HELD)
		return 0;
	if (m->turn_end)
		return m->turn_end;
	if (m->returned)
		return IBUDGET_EVENT_RETURNED;
	if (at_point)
		return IBUDGET_EVENT_POINT;
	if (m->done < m->limit)
		return 0;
	/*
	 * With no step behind it the thread may be further on than its count says: by some laps of
	 * a rep, a fault, or an instruction that the kernel has emulated.
	 */
	return m->by_counter ? IBUDGET_EVENT_OVERSHOT : IBUDGET_EVENT_EXPIRED;
}

/* Decide what a thread does that is about to return to user mode. */
struct ibudget_plan ibudget_machine_plan(const struct ibudget_machine *m, bool at_point)
{
	u64 left = m->limit - min(m->limit, m->done);
	/* One step more than the margin, so that the latest allowed overflow still leaves a tail. */
	u64 tail = add_saturated(m->margin, 1);
	u32 event;

	if (m->state == IBUDGET_AWAITING_EXEC)
		return (struct ibudget_plan){ .action = IBUDGET_RUN_FREE };
	event = reason_to_stop(m, at_point);
	if (event)
		return (struct ibudget_plan){ .action = IBUDGET_STOP, .event = event };
	if (m->state == IBUDGET_HELD)
		return (struct ibudget_plan){ .action = IBUDGET_STAY_HELD };
	if (m->engine == IBUDGET_ENGINE_NONE)
		return (struct ibudget_plan){ .action = IBUDGET_RUN_FREE };
	if (m->engine == IBUDGET_ENGINE_PMU && left > tail && left - tail >= MIN_PERIOD)
		return (struct ibudget_plan){ .action = IBUDGET_COUNT, .period = left - tail };
	return (struct ibudget_plan){ .action = IBUDGET_STEP };
}
