/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns: telling a scheduler in user space when its threads have come to rest.
 *
 * A thread with IBUDGET_F_TURNS is *at rest* while it sleeps in a hold or in a system call, or is
 * dead. Waking one makes it busy before its waker goes on, so a session in which none is busy stays
 * so until the scheduler or the outside world acts. That moment is IBUDGET_EVENT_QUIET.
 */
#ifndef IBUDGET_TURN_H
#define IBUDGET_TURN_H

#include "core/budget.h"
#include "report/queue.h"

enum ibudget_turn_change {
	IBUDGET_TURN_BEGINS, /* the thread is new, or is let out of a hold */
	IBUDGET_TURN_WOKEN, /* sched_wakeup, which follows each sched_waking */
	IBUDGET_TURN_OVER, /* for good: the thread is dead or released */
};

/* Changed under the queue's lock. Each function may run under scheduler locks. */
struct ibudget_turn {
	bool busy;
	bool waking; /* between sched_waking and sched_wakeup */
	bool over;
	u32 waker; /* since its turn began, or 0 */
};

void ibudget_turn_change(struct ibudget_turn *turn, struct ibudget_queue *q,
			 enum ibudget_turn_change change);
bool ibudget_turn_waking(struct ibudget_turn *turn, struct ibudget_queue *q, u32 waker);
void ibudget_turn_sleeps(struct ibudget_turn *turn, struct ibudget_queue *q, bool is_blocked,
			 const struct ibudget_budget *b, enum ibudget_sleep sleep);

#endif
