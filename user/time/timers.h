/* SPDX-License-Identifier: GPL-2.0 */
/* A program's timers. The kernel never has them set: the scheduler says when each expires. */
#ifndef IBUDGET_TIME_TIMERS_H
#define IBUDGET_TIME_TIMERS_H

#include "time/vtime.h"

struct timer {
	unsigned int leader; /* of its process, or 0 for a timerfd or a ring's timeout */
	int id; /* ~ITIMER_*, or a POSIX timer's */
	struct vclock clock;
	int signal; /* or 0 */
	unsigned int target; /* the thread that is to get it, or 0 for any */
	uint64_t value; /* that comes with it */

	bool is_set;
	bool is_unread; /* a timerfd that repeats expires no more until it has been read */
	bool has_expired; /* since it was set */
	unsigned int setter;
	struct deadline deadline; /* on its own clock, less that clock's origin */
	uint64_t interval;
	uint64_t overrun; /* for a timerfd: how many expiries it has to be read */
};

struct timers {
	struct vtime *vtime;
	GPtrArray *all;
};

void timers_open(struct timers *timers, struct vtime *vtime);
void timers_close(struct timers *timers);

/* For a timerfd or a ring. It lasts until timers_remove(). */
struct timer *timers_add_file(struct timers *timers, struct vclock clock);
void timers_remove(struct timers *timers, struct timer *timer);
/* Behind an EFFECT_TIMER_CREATE that has succeeded. */
void timers_note_creation(struct timers *timers, const struct call *call);
/* Decides any other call on a timer. @file is the timerfd that it names, or NULL. True if one was set. */
bool timers_decide(struct timers *timers, const struct call *call, struct timer *file);
/* The process has ended, or with @is_exec has started another program. */
void timers_forget(struct timers *timers, const struct thread *thread, bool is_exec);

/* Of those on a wall clock that have yet to expire, the first; or NULL. */
struct timer *timers_earliest(const struct timers *timers);
/* Of those on CPU clocks, the one with the fewest instructions to go, which are @left; or NULL. */
struct timer *timers_earliest_of_cpu(const struct timers *timers, uint64_t *left);
/* The first to send @thread that @signal; or with 0, the first timerfd that it has set. Or NULL. */
struct timer *timers_find(const struct timers *timers, const struct thread *thread, int signal);
/* @thread sets it, or with a @time of 0 stops it. Its interval stays. */
void timer_set(struct timers *timers, struct timer *timer, const struct thread *thread,
	       uint64_t time, bool is_absolute);
/* Moves its clock to its deadline, a CPU clock by way of @thread. Returns how often it has expired. */
uint64_t timer_expire(struct timers *timers, struct timer *timer, const struct thread *thread);
/* A timerfd is about to be read. Returns how often it has expired since timer_expire(). */
uint64_t timer_catch_up(struct timers *timers, struct timer *timer);
/* 0 if it is not set. */
uint64_t timer_left(const struct timers *timers, const struct timer *timer);

#endif
