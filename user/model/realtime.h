/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Real time under a schedule: how long no thread could run, and the kernel's timeouts and timers.
 *
 * Those run on while ibudget holds threads or steps them. So to the program they come *early*: by
 * their length, less the time that it has had. All times are in nanoseconds.
 */
#ifndef IBUDGET_MODEL_REALTIME_H
#define IBUDGET_MODEL_REALTIME_H

#include "model/vtime.h"

#define FIRST_TIMERFD (1LL << 32)

struct realtime {
	const struct vtime *vtime;
	uint64_t idle; /* with no thread able to run, in all */
	uint64_t idle_at_reading; /* when the program last read a clock */
	uint64_t silence; /* of waiting in vain for the outside world, in a row */
	uint64_t earliest; /* the most by which a thread's timeouts, or a timer, have come early */
	uint64_t advanced_at; /* by the real clock: when a thread was last let go on */
	GArray *timers; /* the tree's that may still fire */
	size_t nr_timer_signals; /* how many of those have one, which could end any wait */
	bool had_deadline; /* one was set to a virtual time, which the kernel takes for real */
};

/* A timeout or a timer that the kernel keeps. */
struct countdown {
	uint64_t length; /* 0 if there is none */
	uint64_t real, virtual, idle; /* each of these times at its start */
};

struct armed_timer {
	pid_t pid;
	/* ~ITIMER_*, a POSIX timer's id, or FIRST_TIMERFD plus a descriptor. */
	int64_t id;
	struct countdown countdown; /* to its next expiry */
	uint64_t interval; /* or 0 */
	uint64_t earliness;
	bool has_run_out;
};

/* No thread could run from @since, by the real clock, until now. At most @most of that counts. */
void realtime_note_idle(struct realtime *realtime, uint64_t since, uint64_t most);
/* It has begun at the real time @real. */
struct countdown countdown_start(const struct realtime *realtime, uint64_t length, uint64_t real);
bool countdown_is_over(const struct countdown *countdown);
/* For one that is over: adds how early that is to the running total @earliness. */
void countdown_account(struct realtime *realtime, const struct countdown *countdown,
		       uint64_t *earliness);

/* For a call that sets or deletes a timer. */
void timers_note_call(struct realtime *realtime, const struct call *call);
/* Looks for those that have run out. */
void timers_check(struct realtime *realtime);
/* A signal from outside does not say whose it is, but one that has run out is no longer to come. */
void timers_note_signal(struct realtime *realtime);
void timers_note_exec(struct realtime *realtime, pid_t pid);
/* A thread of @pid has exited. */
void timers_note_exit(struct realtime *realtime, const struct tree *tree, pid_t pid);

#endif
