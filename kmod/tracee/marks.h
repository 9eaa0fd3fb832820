/* SPDX-License-Identifier: GPL-2.0 */
/*
 * IBUDGET_MARK. A mark changes one byte of an instruction, in a private copy of a file's page, and so
 * makes it undefined. There is no list of marks: each can be told by its bytes, and by the file's.
 * So they need no care at a fork, an munmap or an mremap.
 */
#ifndef IBUDGET_MARKS_H
#define IBUDGET_MARKS_H

#include <linux/sched.h>

/* A thread's undefined instructions. Written by the thread alone. */
struct ibudget_faults {
	unsigned long unjudged_pc; /* of one since the last plan, or 0 */
	unsigned long own_pc; /* of one that is no mark, and is run again for its signal; or 0 */
};

/* Sleeps. Under ibudget_memory_lock(). Returns 1 if there is a mark now, and else 0. */
int ibudget_marks_place(struct task_struct *task, unsigned long address);
/* Sleeps. Takes every mark out of @task's memory. */
void ibudget_marks_remove(struct task_struct *task);

/* In the fault. Returns whether it is to raise no signal, and the thread is to plan instead. */
bool ibudget_faults_note(struct ibudget_faults *faults, unsigned long pc);
/* Sleeps. In a plan at @pc: whether the thread has run into a mark there. */
bool ibudget_faults_judge(struct ibudget_faults *faults, unsigned long pc);

#endif
