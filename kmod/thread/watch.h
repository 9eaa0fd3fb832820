/* SPDX-License-Identifier: GPL-2.0 */
/* The breakpoints of the current thread's run at full speed: its stop points and its anchor. */
#ifndef IBUDGET_WATCH_H
#define IBUDGET_WATCH_H

#include <linux/sched/task_stack.h>

#include "thread/thread.h"

bool ibudget_watch(struct ibudget_thread *t);
bool ibudget_watch_meets_condition(struct ibudget_thread *t);

/* Does not sleep. */
static inline bool ibudget_watch_fails_condition(struct ibudget_thread *t)
{
	return t->budget.points && (t->budget.flags & IBUDGET_F_IF) &&
	       !ibudget_watch_meets_condition(t);
}

/* Ahead of a plan, and of anything else that changes the registers. */
static inline void ibudget_watch_end_pass(struct ibudget_thread *t)
{
	struct pt_regs *regs = current_pt_regs();

	if (t->budget.passed)
		ibudget_budget_end_pass(&t->budget, instruction_pointer(regs),
					ibudget_arch_is_behind_hit(regs));
}

#endif
