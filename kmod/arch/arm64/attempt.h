/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One attempt of an exclusive sequence, run at full speed so that the CPU's own monitor decides it.
 * With a breakpoint on each way out of straight code, the pc tells how many instructions have run.
 */
#ifndef IBUDGET_ARM64_ATTEMPT_H
#define IBUDGET_ARM64_ATTEMPT_H

#include "base/breakpoint.h"
#include "core/budget.h"

struct ibudget_attempt {
	unsigned long load;
	unsigned int length; /* in instructions, to the store and with it; 0 if none was found */
	bool straight; /* each branch leaves it, and has a site of its own in @exits */
	bool accesses;
	u32 branches; /* bit N: instruction N, from 0, is one */
	struct ibudget_sites exits;
	u8 count_at[IBUDGET_MAX_BREAKPOINTS];
};

void ibudget_attempt_survey(struct ibudget_attempt *attempt, unsigned long load);
bool ibudget_attempt_is_countable(const struct ibudget_attempt *attempt,
				  const struct ibudget_budget *b);
bool ibudget_attempt_fits(const struct ibudget_attempt *attempt, const struct ibudget_budget *b);
struct ibudget_stride ibudget_attempt_end(const struct ibudget_attempt *attempt, unsigned long pc);

#endif
