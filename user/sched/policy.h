/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Choosing turns where no line of a schedule does, and telling when a run is over.
 *
 * A *hang* is a run that has spent too much real time with no thread able to run, or that goes on
 * waking from timeouts for too much virtual time. All times are in nanoseconds.
 */
#ifndef IBUDGET_SCHED_POLICY_H
#define IBUDGET_SCHED_POLICY_H

#include "base/monotonic.h"
#include "model/model.h"

#define POLICY_QUANTUM 100000
/* With no count of instructions, a turn that may end anywhere ends with fewer steps than this. */
#define POLICY_STEPS 8
#define HANG_IDLE (5 * NS_PER_SECOND)
#define HANG_TIME (60 * NS_PER_SECOND)

/* What is expected from outside. */
enum outlook {
	SIGNALS_MAY_COME,
	SIGNALS_NONE, /* nor visitors, so a wait that only those could end is part of a deadlock */
	SIGNALS_UNLIKELY, /* the same, but a program that is ready for one gets its patience first */
};

/* The bounds of a hang; 0 for none. */
struct patience {
	uint64_t idle; /* from the policy's first turn */
	uint64_t time; /* on the virtual clock */
};

struct policy {
	uint64_t quantum;
	struct patience patience;
	enum outlook outlook;
	bool is_seeded; /* else threads take turns in order */
	bool grows; /* a thread's quantum does, with its count */
	bool is_by_instructions; /* turns in order are, whatever the run's clock */
	bool expects_deadlock;
	bool deadlock_is_hang; /* format 1 knew fewer waits to be inside */

	uint64_t random;
	unsigned int alone; /* the thread whose turn was longer, for want of another; or 0 */
	uint64_t alone_from; /* its count then */
	unsigned int cut; /* the thread of the latest random turn */
	uint64_t cut_at; /* its count at the end of that, unless that has come early */
	uint64_t idle_before;
	unsigned int late_timeouts;
	bool has_begun;
};

/* What is to be done next. */
struct choice {
	enum {
		CHOICE_TURN,
		CHOICE_LISTEN, /* to the outside world, for at most @time */
		CHOICE_OVER, /* a deadlock, or T1's process has ended and no thread can run */
		CHOICE_HANG,
	} kind;
	struct turn turn;
	uint64_t time;
	const struct thread *waiter; /* for whose sake, unless a virtual timeout is pending */
};

struct policy policy_round_robin(enum outlook outlook);
/* What follows a schedule's last line. Only one that expects a hang runs out of patience. */
struct policy policy_after(const struct schedule *schedule);
/* A random thread for 1 to @quantum instructions. With 0 the quantum grows. */
struct policy policy_seeded(uint64_t seed, uint64_t quantum);
struct choice policy_choose(struct policy *policy, struct model *model);

#endif
