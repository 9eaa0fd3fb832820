/* SPDX-License-Identifier: GPL-2.0 */
/* What a step reports. */
#ifndef IBUDGET_STRIDE_H
#define IBUDGET_STRIDE_H

#include <linux/types.h>

/* What became of the instruction that a thread was sent to step. */
enum ibudget_progress {
	IBUDGET_NOT_YET,
	IBUDGET_RETIRED,
	IBUDGET_IN_SYSCALL,
	IBUDGET_UNKNOWN, /* the thread has moved, and nobody can say how far */
};

/* It fits in two registers. */
struct ibudget_stride {
	enum ibudget_progress progress;
	u8 ticks; /* instructions completed */
	bool trapped;
	u8 branches; /* among those */
	u8 since_branch; /* how many of them have followed the last branch */
	unsigned long branch_pc; /* where that has led */
};

/* The stride of one instruction that is no branch. */
static inline struct ibudget_stride ibudget_stride(enum ibudget_progress progress)
{
	return (struct ibudget_stride){
		.progress = progress,
		.ticks = progress == IBUDGET_RETIRED || progress == IBUDGET_IN_SYSCALL,
	};
}

/* That of a branch which has led to @pc. */
static inline struct ibudget_stride ibudget_branch_stride(unsigned long pc)
{
	return (struct ibudget_stride){ IBUDGET_RETIRED, .ticks = 1, .branches = 1,
					.branch_pc = pc };
}

#endif
