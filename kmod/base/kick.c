// SPDX-License-Identifier: GPL-2.0

#include "base/kick.h"
#include "compat/task_work.h"

void ibudget_kick_init(struct ibudget_kick *kick, struct task_struct *task, refcount_t *refs,
		       task_work_func_t function)
{
	kick->task = task;
	kick->refs = refs;
	init_waitqueue_head(&kick->hold);
	init_task_work(&kick->work, function);
	raw_spin_lock_init(&kick->lock);
}

/* Any context but NMI; under scheduler locks only in the thread. False if it is exiting. */
bool ibudget_kick_for(struct ibudget_kick *kick, enum ibudget_kick_reason reason)
{
	unsigned long flags;
	bool queued;

	raw_spin_lock_irqsave(&kick->lock, flags);
	if (!kick->queued &&
	    ibudget_task_work_add(kick->task, &kick->work, reason == IBUDGET_KICK_AT_EXIT)) {
		refcount_inc(kick->refs);
		kick->queued = true;
	}
	kick->wants_plan |= reason != IBUDGET_KICK_TO_CHECK;
	queued = kick->queued;
	raw_spin_unlock_irqrestore(&kick->lock, flags);
	return queued;
}

/* The function calls this first. If it returns false, the work is queued again, reference and all. */
bool ibudget_kick_answer(struct ibudget_kick *kick, bool *wants_plan)
{
	/* Go last: a hold must not keep other work, such as closing a file, waiting behind it. */
	if (kick->work.next && ibudget_task_work_add(current, &kick->work, true))
		return false;
	raw_spin_lock_irq(&kick->lock);
	kick->queued = false;
	*wants_plan = kick->wants_plan;
	kick->wants_plan = false;
	raw_spin_unlock_irq(&kick->lock);
	return true;
}
