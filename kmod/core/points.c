// SPDX-License-Identifier: GPL-2.0

#include <linux/bsearch.h>
#include <linux/err.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "core/points.h"

static int by_pc(const void *a, const void *b)
{
	const struct ibudget_stop_point *left = a, *right = b;

	return (left->pc > right->pc) - (left->pc < right->pc);
}

/* The caller frees the result with kvfree(). */
struct ibudget_points *ibudget_points_create(const struct ibudget_point *list, u32 count)
{
	struct ibudget_points *points;
	u32 i;

	points = kvzalloc(struct_size(points, point, count), GFP_KERNEL_ACCOUNT);
	if (!points)
		return ERR_PTR(-ENOMEM);
	points->count = count;
	for (i = 0; i < count; i++)
		points->point[i] =
			(struct ibudget_stop_point){ list[i].pc, list[i].hits, list[i].hits, i };
	sort(points->point, count, sizeof(points->point[0]), by_pc, NULL);

	for (i = 0; i < count; i++) {
		const struct ibudget_stop_point *point = &points->point[i];

		if (!point->hits_left || point->pc >= TASK_SIZE_MAX ||
		    (i && point->pc == point[-1].pc)) {
			kvfree(points);
			return ERR_PTR(-EINVAL);
		}
	}
	return points;
}

struct ibudget_stop_point *ibudget_points_find(struct ibudget_points *points, unsigned long pc)
{
	struct ibudget_stop_point key = { .pc = pc };

	return __inline_bsearch(&key, points->point, points->count, sizeof(key), by_pc);
}

/* The thread stands at @pc, and that is no arrival. */
void ibudget_points_stand(struct ibudget_points *points, unsigned long pc)
{
	points->last_pc = pc;
	points->here = ibudget_points_find(points, pc);
	points->interrupted = false;
}

/*
 * The thread stands at @pc. A second look at the same place, with no instruction completed in
 * between, is the same arrival. That counts if the thread @qualifies. Returns whether @pc is a
 * point, be it the last arrival or not.
 */
bool ibudget_points_visit(struct ibudget_points *points, unsigned long pc, bool moved,
			  bool qualifies)
{
	if (moved || pc != points->last_pc) {
		ibudget_points_stand(points, pc);
		if (points->here && qualifies && points->here->hits_left &&
		    !--points->here->hits_left)
			points->reached = points->here;
	}
	points->qualified = qualifies;
	return points->here;
}

/* The point that was reached starts over. */
void ibudget_points_reported(struct ibudget_points *points)
{
	points->reached->hits_left = points->reached->hits;
	points->reached = NULL;
}

/* A handler has come in front of the instruction at @pc: make up for its return to there. */
void ibudget_points_interrupted(struct ibudget_points *points, unsigned long pc)
{
	struct ibudget_stop_point *point = points->here;

	if (point && pc == points->last_pc && points->qualified && !points->interrupted &&
	    !points->reached)
		point->hits_left += point->hits_left < U64_MAX;
	points->interrupted = true;
}
