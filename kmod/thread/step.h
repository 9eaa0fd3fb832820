/* SPDX-License-Identifier: GPL-2.0 */
/* The current thread's steps, as its architecture, its budget and its log each see them. */
#ifndef IBUDGET_STEP_H
#define IBUDGET_STEP_H

#include "thread/thread.h"

bool ibudget_thread_begin_step(struct ibudget_thread *t);
bool ibudget_thread_step_trapped(struct ibudget_thread *t, struct pt_regs *regs);
bool ibudget_thread_undefined(struct ibudget_thread *t, struct pt_regs *regs);
void ibudget_thread_abort(struct ibudget_thread *t, unsigned long pc, unsigned long handler);

/* Any context but NMI. Does nothing unless the staged instruction has completed. */
static inline void ibudget_thread_commit(struct ibudget_thread *t)
{
	if (t->writer.staged && t->budget.done > t->writer.record.index &&
	    !ibudget_log_commit(&t->writer))
		ibudget_budget_lose(&t->budget);
}

/*
 * The thread has entered the kernel by some other way than a step trap. Any context but NMI. The
 * caller sees to it that the thread plans before it goes on.
 */
static inline void ibudget_thread_end_step(struct ibudget_thread *t)
{
	if (t->budget.mid_step)
		ibudget_budget_step_ended(&t->budget, ibudget_step_end(&t->step));
}

#endif
