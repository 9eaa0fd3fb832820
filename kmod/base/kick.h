/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Getting a thread's attention. A *kick* has it run a function, as task work that may sleep, before
 * its next user instruction. Kicks that come before it has answered are answered together.
 */
#ifndef IBUDGET_KICK_H
#define IBUDGET_KICK_H

#include <linux/refcount.h>
#include <linux/task_work.h>
#include <linux/wait.h>

struct ibudget_kick {
	struct task_struct *task;
	refcount_t *refs; /* queued @work holds one of these, which its function puts */
	wait_queue_head_t hold; /* where the function sleeps, if it does not return */
	struct callback_head work;
	raw_spinlock_t lock; /* makes one step of queueing @work and setting these two */
	bool queued;
	bool wants_plan;
};

enum ibudget_kick_reason {
	IBUDGET_KICK_TO_PLAN,
	IBUDGET_KICK_TO_CHECK, /* only in case a context switch has upset its plan */
	IBUDGET_KICK_AT_EXIT, /* to plan, from its own sched_process_exit */
};

void ibudget_kick_init(struct ibudget_kick *kick, struct task_struct *task, refcount_t *refs,
		       task_work_func_t function);
bool ibudget_kick_for(struct ibudget_kick *kick, enum ibudget_kick_reason reason);
bool ibudget_kick_answer(struct ibudget_kick *kick, bool *wants_plan);

static inline bool ibudget_kick(struct ibudget_kick *kick)
{
	return ibudget_kick_for(kick, IBUDGET_KICK_TO_PLAN);
}

#endif
