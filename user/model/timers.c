// SPDX-License-Identifier: GPL-2.0
#include <sys/time.h>

#include "base/monotonic.h"
#include "model/timers.h"

#define MAX_SECONDS UINT_MAX
#define FIRST_TIMERFD (1LL << 32)

struct armed_timer {
	pid_t pid;
	/* The complement of an ITIMER_ constant, a POSIX timer's, or FIRST_TIMERFD plus a descriptor. */
	int64_t id;
	struct countdown countdown; /* to its next expiry */
	uint64_t interval; /* or 0 */
	uint64_t earliness;
	bool has_run_out;
};

void timers_open(struct timers *timers, struct realtime *realtime)
{
	*timers = (struct timers){ .realtime = realtime, .armed = array_new(struct armed_timer) };
}

void timers_close(struct timers *timers)
{
	g_array_unref(timers->armed);
}

static void forget(struct timers *timers, pid_t pid, int64_t first_id, int64_t last_id)
{
	for (size_t i = timers->armed->len; i--;) {
		const struct armed_timer *timer =
			&g_array_index(timers->armed, struct armed_timer, i);

		if (timer->pid != pid || timer->id < first_id || timer->id > last_id)
			continue;
		timers->nr_signals -= timer->id < FIRST_TIMERFD;
		g_array_remove_index_fast(timers->armed, i);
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

void timers_note_call(struct timers *timers, const struct call *call)
{
	struct itimerspec value = value_in(call);
	struct armed_timer timer = {
		.pid = call->thread->event.pid,
		.id = id_in(call),
		.countdown = countdown_start(timers->realtime, nanoseconds(value.it_value),
					     monotonic_nanoseconds()),
		.interval = nanoseconds(value.it_interval),
	};

	forget(timers, timer.pid, timer.id, timer.id);
	if (!timer.countdown.length || timer.id == INT64_MIN)
		return;
	/* Its clock is not known, so it may fire at any time. A timerfd's flag is the same. */
	if (timer.id >= 0 && (call->args[1] & TIMER_ABSTIME)) {
		timer.has_run_out = true;
		timer.countdown.length = UINT64_MAX;
		timers->had_deadline |= value.it_value.tv_sec != 0;
	}
	g_array_append_val(timers->armed, timer);
	timers->nr_signals += timer.id < FIRST_TIMERFD;
}

void timers_check(struct timers *timers)
{
	array_for_each(struct armed_timer, timer, timers->armed) {
		uint64_t now = monotonic_nanoseconds();

		if (!countdown_is_over(&timer->countdown) ||
		    (timer->has_run_out && !timer->interval))
			continue;
		timer->has_run_out = true;
		/* It may have fired many times since the last look. */
		if (timer->interval)
			timer->countdown.length = now - timer->countdown.real;
		countdown_account(timers->realtime, &timer->countdown, &timer->earliness);
		if (timer->interval)
			timer->countdown = countdown_start(timers->realtime, timer->interval, now);
	}
}

void timers_note_signal(struct timers *timers)
{
	const struct armed_timer *spent = NULL;

	array_for_each(const struct armed_timer, timer, timers->armed) {
		if (!timer->has_run_out || timer->id >= FIRST_TIMERFD)
			continue;
		if (timer->interval)
			return;
		/* The shortest, so that one with a deadline comes last. */
		if (!spent || timer->countdown.length < spent->countdown.length)
			spent = timer;
	}
	if (spent)
		forget(timers, spent->pid, spent->id, spent->id);
}

/* Those of alarm() and setitimer() live on. */
void timers_note_exec(struct timers *timers, pid_t pid)
{
	forget(timers, pid, 0, INT_MAX);
}

void timers_note_exit(struct timers *timers, const struct tree *tree, pid_t pid)
{
	/* One of them may be what has killed it. */
	timers_check(timers);
	if (timers->armed->len && !tree_has_process(tree, pid))
		forget(timers, pid, INT64_MIN, INT64_MAX);
}
