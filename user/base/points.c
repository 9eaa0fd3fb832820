// SPDX-License-Identifier: GPL-2.0
#include "base/points.h"

bool points_have(const struct points *points, uint64_t pc)
{
	for (unsigned int i = 0; i < points->count; i++) {
		if (points->at[i].pc == pc)
			return true;
	}
	return false;
}

void points_add(struct points *points, uint64_t pc)
{
	if (!pc || points_have(points, pc))
		return;
	if (points->count == IBUDGET_MAX_POINTS)
		points->has_overflowed = true;
	else
		points->at[points->count++] = (struct ibudget_point){ .pc = pc, .hits = 1 };
}

void points_add_all(struct points *points, const struct points *more)
{
	points->has_overflowed |= more->has_overflowed;
	for (unsigned int i = 0; i < more->count; i++)
		points_add(points, more->at[i].pc);
}
