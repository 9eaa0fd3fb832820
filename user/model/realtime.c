// SPDX-License-Identifier: GPL-2.0
#include <sys/time.h>

#include "base/monotonic.h"
#include "model/realtime.h"

#define MAX_SECONDS UINT_MAX

void realtime_note_idle(struct realtime *realtime, uint64_t since, uint64_t most)
{
	uint64_t length = monotonic_nanoseconds() - since;

	realtime->idle += MIN(length, most);
}

struct countdown countdown_start(const struct realtime *realtime, uint64_t length, uint64_t real)
{
	return (struct countdown){ length, real, vtime_now(realtime->vtime), realtime->idle };
}

bool countdown_is_over(const struct countdown *countdown)
{
	return countdown->length && monotonic_nanoseconds() - countdown->real >= countdown->length;
}

void countdown_account(struct realtime *realtime, const struct countdown *countdown,
		       uint64_t *earliness)
{
	uint64_t had = MAX(vtime_now(realtime->vtime) - countdown->virtual,
			   realtime->idle - countdown->idle);

	*earliness += less(countdown->length, had);
	realtime->earliest = MAX(realtime->earliest, *earliness);
}

static void forget(struct realtime *realtime, pid_t pid, int64_t first_id, int64_t last_id)
{
	for (size_t i = realtime->timers->len; i--;) {
		const struct armed_timer *timer =
			&g_array_index(realtime->timers, struct armed_timer, i);

		if (timer->pid != pid || timer->id < first_id || timer->id > last_id)
			continue;
		realtime->nr_timer_signals -= timer->id < FIRST_TIMERFD;
		g_array_remove_index_fast(realtime->timers, i);
	}
}

static int64_t id_in(const struct call *call)
{
	switch (call->syscall->effect) {
	case EFFECT_ALARM:
		return ~ITIMER_REAL;
	case EFFECT_ITIMER:
		return ~(int)call->args[0];
	case EFFECT_TIMERFD:
		return FIRST_TIMERFD + (int)call->args[0];
	default:
		return (int)call->args[0] < 0 ? INT64_MIN : (int)call->args[0];
	}
}

/* Zero where the call will fail, or be offered again. */
static struct itimerspec value_in(const struct call *call)
{
	struct itimerspec value = { .it_value.tv_sec = (unsigned int)call->args[0] };
	bool is_interval_timer = call->syscall->effect == EFFECT_ITIMER;

	if (call->syscall->effect == EFFECT_ALARM)
		return value;
	/* A struct itimerval has the same layout. */
	if (call->syscall->effect == EFFECT_TIMER_DELETE ||
	    !call_take(call, call->args[is_interval_timer ? 1 : 2], &value, sizeof(value)))
		return (struct itimerspec){ 0 };
	if (is_interval_timer) {
		value.it_value.tv_nsec = (long)((unsigned long)value.it_value.tv_nsec * NS_PER_US);
		value.it_interval.tv_nsec =
			(long)((unsigned long)value.it_interval.tv_nsec * NS_PER_US);
	}
	if (value.it_value.tv_sec < 0 || (uint64_t)value.it_value.tv_nsec >= NS_PER_SECOND)
		return (struct itimerspec){ 0 };
	return value;
}

static uint64_t nanoseconds(struct timespec time)
{
	return MIN((uint64_t)time.tv_sec, MAX_SECONDS) * NS_PER_SECOND + time.tv_nsec;
}

void timers_note_call(struct realtime *realtime, const struct call *call)
{
	struct itimerspec value = value_in(call);
	struct armed_timer timer = {
		.pid = call->thread->event.pid,
		.id = id_in(call),
		.countdown = countdown_start(realtime, nanoseconds(value.it_value),
					     monotonic_nanoseconds()),
		.interval = nanoseconds(value.it_interval),
	};

	forget(realtime, timer.pid, timer.id, timer.id);
	if (!timer.countdown.length || timer.id == INT64_MIN)
		return;
	/* Its clock is not known, so it may fire at any time. A timerfd's flag is the same. */
	if (timer.id >= 0 && (call->args[1] & TIMER_ABSTIME)) {
		timer.has_run_out = true;
		timer.countdown.length = UINT64_MAX;
		realtime->had_deadline |= value.it_value.tv_sec != 0;
	}
	g_array_append_val(realtime->timers, timer);
	realtime->nr_timer_signals += timer.id < FIRST_TIMERFD;
}

void timers_check(struct realtime *realtime)
{
	array_for_each(struct armed_timer, timer, realtime->timers) {
		uint64_t now = monotonic_nanoseconds();

		if (!countdown_is_over(&timer->countdown) ||
		    (timer->has_run_out && !timer->interval))
			continue;
		timer->has_run_out = true;
		/* It may have fired many times since the last look. */
		if (timer->interval)
			timer->countdown.length = now - timer->countdown.real;
		countdown_account(realtime, &timer->countdown, &timer->earliness);
		if (timer->interval)
			timer->countdown = countdown_start(realtime, timer->interval, now);
	}
}

void timers_note_signal(struct realtime *realtime)
{
	const struct armed_timer *spent = NULL;

	array_for_each(const struct armed_timer, timer, realtime->timers) {
		if (!timer->has_run_out || timer->id >= FIRST_TIMERFD)
			continue;
		if (timer->interval)
			return;
		/* The shortest, so that one with a deadline comes last. */
		if (!spent || timer->countdown.length < spent->countdown.length)
			spent = timer;
	}
	if (spent)
		forget(realtime, spent->pid, spent->id, spent->id);
}

/* Those of alarm() and setitimer() live on. */
void timers_note_exec(struct realtime *realtime, pid_t pid)
{
	forget(realtime, pid, 0, INT_MAX);
}

void timers_note_exit(struct realtime *realtime, const struct tree *tree, pid_t pid)
{
	/* One of them may be what has killed it. */
	timers_check(realtime);
	if (realtime->timers->len && !tree_has_process(tree, pid))
		forget(realtime, pid, INT64_MIN, INT64_MAX);
}
