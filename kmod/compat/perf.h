/* SPDX-License-Identifier: GPL-2.0 */
/*
 * perf's insides, as kernel/events/core.c keeps them in Linux 6.1 to 7.3. With no lock these need
 * preemption off or RCU: perf frees an event after a grace period.
 */
#ifndef IBUDGET_PERF_H
#define IBUDGET_PERF_H

#include <linux/perf_event.h>

static inline bool ibudget_perf_is_inactive(const struct perf_event *event)
{
	return READ_ONCE(event->state) != PERF_EVENT_STATE_ACTIVE;
}

/* merge_sched_in() leaves a pinned event so when it finds no counter for it. */
static inline bool ibudget_perf_is_evicted(const struct perf_event *event)
{
	return READ_ONCE(event->state) == PERF_EVENT_STATE_ERROR;
}

/* At an exit or a setuid exec, perf_event_exit_event() retires an event in several steps. */
static inline bool ibudget_perf_is_off_but_not_retired(const struct perf_event *event)
{
	enum perf_event_state state = READ_ONCE(event->state);

	if (state == PERF_EVENT_STATE_ACTIVE || state == PERF_EVENT_STATE_EXIT)
		return false;
	return state == PERF_EVENT_STATE_ERROR ||
	       !((current->flags & PF_EXITING) || current->in_execve);
}

/* __perf_event_account_interrupt() marks an event with the private MAX_INTERRUPTS. */
static inline bool ibudget_perf_is_throttled(const struct perf_event *event)
{
	return event->hw.interrupts == ~0ULL;
}

/* For a disabled event, as perf_event_period() leaves it: its first overflow is @left away. */
static inline void ibudget_perf_set_first_period(struct perf_event *event, u64 left)
{
	local64_set(&event->hw.period_left, left);
}

/* For an active event, behind perf_event_period(): drivers take this for each later period. */
static inline void ibudget_perf_set_later_periods(struct perf_event *event, u64 period)
{
	WRITE_ONCE(event->hw.sample_period, period);
}

/* As of the last time that the event was read or switched. */
static inline u64 ibudget_perf_last_value(struct perf_event *event)
{
	return local64_read(&event->count);
}

/* In the event's task. Mirrors perf_event_read_local(), which is not exported. NULL reads as 0. */
static inline u64 ibudget_perf_read_local(struct perf_event *event)
{
	lockdep_assert_irqs_disabled();
	if (!event)
		return 0;
	if (!ibudget_perf_is_inactive(event))
		event->pmu->read(event);
	return ibudget_perf_last_value(event);
}

/* By perf_event_update_time(), this stands still unless the event is disabled or evicted. */
static inline u64 ibudget_perf_time_off(const struct perf_event *event)
{
	lockdep_assert_irqs_disabled();
	return event ? event->tstamp - event->total_time_enabled : 0;
}

#endif
