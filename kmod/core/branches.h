/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread's count of branches, and the three ways to its limit:
 *
 *   exact     count to the margin, and step to right behind the last branch
 *   anchored  count to the margin, and on with a breakpoint at the anchor
 *   loose     count to the limit, and step to right behind the next branch
 */
#ifndef IBUDGET_BRANCHES_H
#define IBUDGET_BRANCHES_H

#include "core/limit.h"
#include "core/stride.h"

struct ibudget_branch_count {
	/* Others peek at these. */
	u64 done;
	bool inexact; /* branches may have run uncounted, at any time */
	unsigned long branch_pc; /* 0 unless each instruction since the latest has been stepped */
	u64 since_branch;

	bool on; /* the request has IBUDGET_F_BRANCHES */
	bool loose;
	bool has_counter;
	bool watches_anchor; /* by the latest plan */
	bool missed; /* the thread may have passed its stop with no further branch */
	u32 min_period;
	u64 limit;
	u64 margin;
	unsigned long anchor; /* or 0 */
};

void ibudget_branches_aim(struct ibudget_branch_count *count,
			  const struct ibudget_branches *request, u32 flags, u32 min_period);
void ibudget_branches_counted(struct ibudget_branch_count *count, u64 branches);
u64 ibudget_branches_plan(struct ibudget_branch_count *count);
bool ibudget_branches_have_room(const struct ibudget_branch_count *count, unsigned int branches);

static inline void ibudget_branches_lose_trail(struct ibudget_branch_count *count)
{
	WRITE_ONCE(count->branch_pc, 0);
	WRITE_ONCE(count->since_branch, 0);
}

/* @instructions may be -1, for one that is undone. */
static inline void ibudget_branches_extend_trail(struct ibudget_branch_count *count,
						 int instructions)
{
	if (count->branch_pc)
		WRITE_ONCE(count->since_branch, count->since_branch + instructions);
}

static inline void ibudget_branches_stepped(struct ibudget_branch_count *count,
					    struct ibudget_stride stride)
{
	if (!stride.branches) {
		ibudget_branches_extend_trail(count, stride.ticks);
		return;
	}
	WRITE_ONCE(count->branch_pc, stride.branch_pc);
	WRITE_ONCE(count->since_branch, stride.since_branch);
	if (!count->on)
		return;
	WRITE_ONCE(count->done, count->done + stride.branches);
	count->missed |= count->done == count->limit && stride.since_branch && !count->anchor;
}

static inline bool ibudget_branches_are_overshot(const struct ibudget_branch_count *count)
{
	return count->on && !count->loose && (count->done > count->limit || count->missed);
}

/* For a thread that stands at @pc. */
static inline bool ibudget_branches_are_spent(const struct ibudget_branch_count *count,
					      unsigned long pc)
{
	if (!count->on || count->done < count->limit)
		return false;
	if (count->loose)
		return count->branch_pc && !count->since_branch;
	return !count->anchor || pc == count->anchor;
}

#endif
