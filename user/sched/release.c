// SPDX-License-Identifier: GPL-2.0
#include <sys/syscall.h>

#include "base/log.h"
#include "base/monotonic.h"
#include "sched/release.h"
#include "target/detour.h"

static bool is_set_in(const struct timers *timers, const struct timer *timer,
		      const struct thread *thread)
{
	return timer->leader == thread->leader && timer_left(timers, timer);
}

static bool has_timers(const struct timers *timers, const struct thread *thread)
{
	for (size_t i = 0; i < timers->all->len; i++) {
		if (is_set_in(timers, g_ptr_array_index(timers->all, i), thread))
			return true;
	}
	return false;
}

/* Only a process itself can set these. */
static bool set_for_real(const struct timers *timers, const struct timer *timer,
			 struct detour *detour)
{
	bool is_posix = timer->id >= 0;
	long unit = is_posix ? 1 : NS_PER_US;
	struct timespec interval = vtime_to_timespec(timer->interval),
			left = vtime_to_timespec(roundup(timer_left(timers, timer), unit));
	long setting[DETOUR_WORDS] = { interval.tv_sec, interval.tv_nsec / unit, left.tv_sec,
				       left.tv_nsec / unit };

	return detour_call(
		detour,
		(struct ibudget_substitute){ is_posix ? SYS_timer_settime : SYS_setitimer,
					     { is_posix ? timer->id : ~timer->id } },
		is_posix ? 2 : 1, setting);
}

/* No other thread of its process is free yet, so none can see or change a timer meanwhile. */
static bool hand_back_through(const struct target *target, const struct timers *timers,
			      const struct thread *thread)
{
	pid_t tid = thread->event.tid;
	struct ibudget_event status;
	struct detour detour;
	bool are_set;

	if (thread->event.detail == IBUDGET_NO_CALL || process_state(tid) != 'S' ||
	    !detour_begin(&detour, &thread->event))
		return false;
	target_cancel(target, thread->event.thread, &status);
	are_set = detour_enter(&detour);
	for (size_t i = 0; i < timers->all->len && are_set; i++) {
		const struct timer *timer = g_ptr_array_index(timers->all, i);

		are_set = !is_set_in(timers, timer, thread) || set_for_real(timers, timer, &detour);
	}
	detour_end(&detour);
	return are_set;
}

static void hand_back_timers(const struct target *target, const struct timers *timers)
{
	struct bitset back = { 0 };

	tree_for_each_in(thread, &target->tree, &target->tree.blocked) {
		if (!bitset_has(&back, thread->leader) && has_timers(timers, thread))
			bitset_put(&back, thread->leader,
				   hand_back_through(target, timers, thread));
	}
	tree_for_each(thread, &target->tree) {
		if (thread->state == THREAD_EXITED || bitset_has(&back, thread->leader) ||
		    !has_timers(timers, thread))
			continue;
		log_warn(
			"warning: T%u goes on without its alarm and timers, since ptrace cannot reach it; end it, and start it afresh",
			thread->leader);
		bitset_put(&back, thread->leader, true);
	}
	bitset_free(&back);
}

void release_all(const struct target *target, const struct model *model)
{
	struct ibudget_event status;

	world_hand_back(&model->world);
	hand_back_timers(target, &model->timers);
	tree_for_each(thread, &target->tree) {
		if (thread->state != THREAD_EXITED)
			target_cancel(target, thread->event.thread, &status);
	}
}
