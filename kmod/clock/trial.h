/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A counter that stands still may have been stopped by a hypervisor, or the thread may be in a long
 * rep, or in a loop with no branch. A *trial* finds out: the thread takes a few steps with its
 * counters paused, and these must see what the steps do.
 */
#ifndef IBUDGET_TRIAL_H
#define IBUDGET_TRIAL_H

#include "clock/clocks.h"

/* Enough to come to a branch in most code. */
#define IBUDGET_TRIAL_STEPS 32

/* The thread's counts as it began. */
struct ibudget_trial {
	bool is_on;
	u64 instructions, branches, steps;
};

bool ibudget_trial_begin(struct ibudget_trial *trial, struct ibudget_clocks *clocks,
			 const struct ibudget_budget *b);
void ibudget_trial_end(struct ibudget_trial *trial, struct ibudget_clocks *clocks,
		       const struct ibudget_budget *b);

#endif
