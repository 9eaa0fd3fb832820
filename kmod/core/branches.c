// SPDX-License-Identifier: GPL-2.0

#include "core/branches.h"

/* Takes a request, which has @flags. */
void ibudget_branches_aim(struct ibudget_branch_count *count,
			  const struct ibudget_branches *request, u32 flags, u32 min_period)
{
	u64 limit = ibudget_limit(count->done, request->count, flags);

	count->on = flags & IBUDGET_F_BRANCHES;
	count->loose = flags & IBUDGET_F_LOOSE;
	count->has_counter = request->event != IBUDGET_BRANCHES_STEPPED;
	count->watches_anchor = false;
	/* A request that overtakes the report does not bring the thread back. */
	count->missed = count->missed && (flags & IBUDGET_F_TOTAL) && limit == count->limit;
	count->min_period = max(min_period, IBUDGET_MIN_PERIOD);
	count->limit = limit;
	count->margin = request->margin;
	count->anchor = count->on ? request->anchor : 0;
}

/* The counter has been read. */
void ibudget_branches_counted(struct ibudget_branch_count *count, u64 branches)
{
	if (!branches)
		return;
	WRITE_ONCE(count->done, count->done + branches);
	count->missed = count->done == count->limit && !count->watches_anchor;
}

/* Returns the counter's period, or 0 if the thread has to step. */
u64 ibudget_branches_plan(struct ibudget_branch_count *count)
{
	u64 left = ibudget_left(count->done, count->limit);
	u64 period = ibudget_period(left, count->margin);

	count->watches_anchor = false;
	if (!count->has_counter)
		return 0;
	if (count->loose)
		return left < IBUDGET_MIN_PERIOD ? 0 : max_t(u64, left, count->min_period);
	if (period >= count->min_period)
		return period;
	if (!count->anchor)
		return 0;
	count->watches_anchor = true;
	/* This overflow only ends a run that has missed the anchor. */
	return max_t(u64, ibudget_add_saturated(left, 1), count->min_period);
}

/* Whether a stride with so many @branches, and no anchor in it, is sure not to pass the stop. */
bool ibudget_branches_have_room(const struct ibudget_branch_count *count, unsigned int branches)
{
	return !count->on || count->loose || count->anchor ||
	       branches < ibudget_left(count->done, count->limit);
}
