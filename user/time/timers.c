// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/time.h>
#include <sys/timerfd.h>

#include "base/monotonic.h"
#include "time/timers.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares @item */
#define timers_for_each(item, timers)                                                              \
	for (struct timer **_at = (struct timer **)(timers)->all->pdata, *item;                    \
	     _at && _at < (struct timer **)(timers)->all->pdata + (timers)->all->len &&            \
	     (item = *_at);                                                                        \
	     _at++)
/* NOLINTEND(bugprone-macro-parentheses) */

void timers_open(struct timers *timers, struct vtime *vtime)
{
	*timers = (struct timers){ vtime, g_ptr_array_new_with_free_func(g_free) };
}

void timers_close(struct timers *timers)
{
	g_ptr_array_unref(timers->all);
}

static struct timer *add(struct timers *timers, struct timer timer)
{
	struct timer *added = g_memdup2(&timer, sizeof(timer));

	g_ptr_array_add(timers->all, added);
	return added;
}

struct timer *timers_add_file(struct timers *timers, struct vclock clock)
{
	return add(timers, (struct timer){ .clock = clock });
}

void timers_remove(struct timers *timers, struct timer *timer)
{
	g_ptr_array_remove(timers->all, timer);
}

void timers_note_creation(struct timers *timers, const struct call *call)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM };
	struct timer timer = {
		.leader = call->thread->leader,
		.clock = vclock_of(timers->vtime, call->thread, (clockid_t)call->args[0]),
	};
	const struct thread *target;

	if (!timer.clock.kind || !call_take(call, call->args[2], &timer.id, sizeof(timer.id)))
		return;
	event.sigev_value.sival_int = timer.id;
	if (call->args[1])
		call_take(call, call->args[1], &event, sizeof(event));
	target = tree_find_as(timers->vtime->tree, call->thread, event._sigev_un._tid);
	timer.signal = event.sigev_notify == SIGEV_NONE ? 0 : event.sigev_signo;
	timer.target = event.sigev_notify == SIGEV_THREAD_ID && target ? target->event.thread : 0;
	timer.value = (uintptr_t)event.sigev_value.sival_ptr;
	add(timers, timer);
}

static struct timer *find_own(const struct timers *timers, const struct thread *thread, int id)
{
	timers_for_each(timer, timers) {
		if (timer->leader == thread->leader && timer->id == id)
			return timer;
	}
	return NULL;
}

static struct timer *interval_timer(struct timers *timers, const struct thread *thread, int which)
{
	static const int signals[] = { SIGALRM, SIGVTALRM, SIGPROF };

	if (which < 0 || which >= (int)ARRAY_SIZE(signals))
		return NULL;
	return find_own(timers, thread, ~which) ?:
						  add(timers, (struct timer){ thread->leader, ~which,
									      vclock_of(timers->vtime, thread,
								which == ITIMER_REAL ?
												CLOCK_MONOTONIC :
												CLOCK_PROCESS_CPUTIME_ID),
									      .signal = signals[which] });
}

static bool will_expire(const struct timer *timer)
{
	return timer->is_set && !timer->is_unread && (timer->signal || !timer->leader);
}

uint64_t timer_left(const struct timers *timers, const struct timer *timer)
{
	uint64_t now = vclock_now(timers->vtime, timer->clock);

	if (!timer->is_set || now < timer->deadline.at)
		return timer->is_set ? timer->deadline.at - now : 0;
	if (will_expire(timer))
		return 1;
	return timer->interval ? timer->interval - (now - timer->deadline.at) % timer->interval : 0;
}

/* A struct itimerval has the same layout, with another @unit. */
static void give_setting(const struct timers *timers, const struct call *call,
			 const struct timer *timer, uint64_t address, uint64_t unit)
{
	struct itimerspec setting = { vtime_to_timespec(timer->is_set ? timer->interval : 0),
				      vtime_to_timespec(roundup(timer_left(timers, timer), unit)) };

	setting.it_interval.tv_nsec /= (long)unit;
	setting.it_value.tv_nsec /= (long)unit;
	call_give(call, address, &setting, sizeof(setting), 0);
}

void timer_set(struct timers *timers, struct timer *timer, const struct thread *thread,
	       uint64_t time, bool is_absolute)
{
	timer->is_set = time;
	timer->is_unread = false;
	timer->has_expired = false;
	timer->overrun = 0;
	timer->setter = thread->event.thread;
	timer->deadline = vtime_deadline(
		timers->vtime, is_absolute ? less(time, timer->clock.origin) :
					     vclock_now(timers->vtime, timer->clock) + time);
}

static bool set_alarm(struct timers *timers, const struct call *call)
{
	struct timer *timer = interval_timer(timers, call->thread, ITIMER_REAL);
	uint64_t left = timer_left(timers, timer);

	call_answer(call, (long)MAX((left + NS_PER_SECOND / 2) / NS_PER_SECOND, !!left));
	timer->interval = 0;
	timer_set(timers, timer, call->thread, (unsigned int)call->args[0] * NS_PER_SECOND, false);
	return true;
}

/* Its new value is in argument @arg, and the old one goes to the next. */
static bool set_from(struct timers *timers, struct timer *timer, const struct call *call,
		     unsigned int arg, uint64_t unit)
{
	bool is_interval_timer = call->syscall->effect == EFFECT_ITIMER_SET;
	struct itimerspec given = { 0 };
	uint64_t time, interval;

	if (((call->args[arg] || !is_interval_timer) &&
	     !call_take(call, call->args[arg], &given, sizeof(given))) ||
	    !vtime_from(given.it_value, unit, &time) ||
	    !vtime_from(given.it_interval, unit, &interval) ||
	    (!timer->leader &&
	     ((int)call->args[1] & ~(TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET))))
		return false;
	call_answer(call, 0);
	if (call->args[arg + 1])
		give_setting(timers, call, timer, call->args[arg + 1], unit);
	if (call->request->call == IBUDGET_CALL_ASK)
		return false;
	timer->interval = interval;
	/* A timerfd's flag is the same. */
	timer_set(timers, timer, call->thread, time,
		  !is_interval_timer && (call->args[1] & TIMER_ABSTIME));
	return true;
}

bool timers_decide(struct timers *timers, const struct call *call, struct timer *file)
{
	enum effect effect = call->syscall->effect;
	bool is_interval_timer = effect == EFFECT_ITIMER_SET || effect == EFFECT_ITIMER_GET;
	int id = (int)call->args[0];
	struct timer *timer = file;

	if (effect == EFFECT_ALARM)
		return set_alarm(timers, call);
	if (is_interval_timer)
		timer = interval_timer(timers, call->thread, id);
	else if (effect != EFFECT_TIMERFD_SET && effect != EFFECT_TIMERFD_GET)
		timer = id < 0 ? NULL : find_own(timers, call->thread, id);
	if (!timer)
		return false;
	if (effect == EFFECT_ITIMER_SET)
		return set_from(timers, timer, call, 1, NS_PER_US);
	if (effect == EFFECT_TIMER_SET || effect == EFFECT_TIMERFD_SET)
		return set_from(timers, timer, call, 2, 1);
	if (effect == EFFECT_TIMER_DELETE)
		timers_remove(timers, timer);
	else if (effect == EFFECT_TIMER_OVERRUN)
		call_answer(call, (long)MIN(timer->overrun, INT_MAX));
	else
		give_setting(timers, call, timer, call->args[1], is_interval_timer ? NS_PER_US : 1);
	return false;
}

/* Those of alarm() and setitimer() outlive an exec. */
void timers_forget(struct timers *timers, const struct thread *thread, bool is_exec)
{
	for (size_t i = timers->all->len; i--;) {
		const struct timer *timer = g_ptr_array_index(timers->all, i);

		if (timer->leader == thread->leader && (!is_exec || timer->id >= 0))
			g_ptr_array_remove_index(timers->all, i);
	}
}

static bool has_receiver(const struct timers *timers, const struct timer *timer)
{
	return will_expire(timer) &&
	       (!timer->target ||
		tree_thread(timers->vtime->tree, timer->target)->state != THREAD_EXITED);
}

struct timer *timers_earliest(const struct timers *timers)
{
	struct timer *first = NULL;

	timers_for_each(timer, timers) {
		if (timer->clock.kind == VCLOCK_WALL && has_receiver(timers, timer) &&
		    (!first || timer->deadline.at < first->deadline.at))
			first = timer;
	}
	return first;
}

struct timer *timers_earliest_of_cpu(const struct timers *timers, uint64_t *left)
{
	struct timer *first = NULL;

	timers_for_each(timer, timers) {
		uint64_t own;

		if (timer->clock.kind == VCLOCK_WALL || !has_receiver(timers, timer))
			continue;
		own = vclock_due_in(timers->vtime, timer->clock, &timer->deadline);
		if (!first || own < *left) {
			first = timer;
			*left = own;
		}
	}
	return first;
}

struct timer *timers_find(const struct timers *timers, const struct thread *thread, int signal)
{
	unsigned int number = thread->event.thread;
	struct timer *first = NULL;

	timers_for_each(timer, timers) {
		bool is_meant = signal ? timer->leader == thread->leader &&
						 (!timer->target || timer->target == number) :
					 timer->setter == number;

		if (is_meant && timer->signal == signal && will_expire(timer) &&
		    (!first || timer_left(timers, timer) < timer_left(timers, first) ||
		     (timer->clock.kind == first->clock.kind &&
		      timer->deadline.at < first->deadline.at)))
			first = timer;
	}
	return first;
}

/* Its deadline may be ahead. */
static uint64_t move_on(struct timers *timers, struct timer *timer)
{
	uint64_t now = vclock_now(timers->vtime, timer->clock);
	uint64_t count =
		now < timer->deadline.at ? 0 : (now - timer->deadline.at) / timer->interval + 1;

	timer->deadline =
		vtime_deadline(timers->vtime, timer->deadline.at + count * timer->interval);
	return count;
}

uint64_t timer_expire(struct timers *timers, struct timer *timer, const struct thread *thread)
{
	struct vtime *vtime = timers->vtime;

	vclock_pass(vtime, timer->clock, thread,
		    less(timer->deadline.at, vclock_now(vtime, timer->clock)));
	timer->has_expired = true;
	timer->is_set = timer->interval;
	timer->is_unread = timer->interval && !timer->leader;
	return timer->interval ? move_on(timers, timer) : 1;
}

uint64_t timer_catch_up(struct timers *timers, struct timer *timer)
{
	if (!timer->is_unread)
		return 0;
	timer->is_unread = false;
	return move_on(timers, timer);
}
