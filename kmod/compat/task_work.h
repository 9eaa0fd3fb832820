/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Task work, which mainline does not export. Mirrors task_work_add() and task_work_cancel() of
 * kernel/task_work.c, Linux 6.1 to 7.3: anyone pushes with cmpxchg(), and removal holds pi_lock.
 */
#ifndef IBUDGET_TASK_WORK_H
#define IBUDGET_TASK_WORK_H

#include <linux/resume_user_mode.h>

/*
 * Any context but NMI; under scheduler locks only for the current task. Fails for an exiting task,
 * unless it vouches that its list is @still_open: at sched_process_exit, or inside task work.
 */
static inline bool ibudget_task_work_add(struct task_struct *task, struct callback_head *work,
					 bool still_open)
{
	struct callback_head *head = READ_ONCE(task->task_works);

	do {
		/*
		 * exit_task_work() closes the list with a marker that we cannot name, after it has
		 * set PF_EXITING. So the flag, read after the head, rules the marker out.
		 */
		smp_rmb();
		if (!still_open && (READ_ONCE(task->flags) & PF_EXITING))
			return false;
		work->next = head;
	} while (!try_cmpxchg(&task->task_works, &head, work));

	if (task == current)
		set_thread_flag(TIF_NOTIFY_RESUME);
	else
		set_notify_resume(task);
	return true;
}

/* Returns false if @work was not queued, or is about to run. */
static inline bool ibudget_task_work_cancel(struct task_struct *task, struct callback_head *work)
{
	struct callback_head **link = &task->task_works, *entry;
	unsigned long flags;

	raw_spin_lock_irqsave(&task->pi_lock, flags);
	entry = READ_ONCE(*link);
	while (entry) {
		if (entry != work) {
			link = &entry->next;
			entry = READ_ONCE(*link);
		} else if (try_cmpxchg(link, &entry, work->next)) {
			break;
		}
	}
	raw_spin_unlock_irqrestore(&task->pi_lock, flags);
	return entry;
}

#endif
