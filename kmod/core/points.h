/* SPDX-License-Identifier: GPL-2.0 */
/* The stop points of one request, and how many arrivals each still waits for. */
#ifndef IBUDGET_POINTS_H
#define IBUDGET_POINTS_H

#include <linux/ibudget.h>
#include <linux/types.h>

struct ibudget_stop_point {
	unsigned long pc;
	u64 hits;
	u64 hits_left;
	u32 index; /* in the request */
};

struct ibudget_points {
	unsigned long last_pc; /* where the thread was when it last looked */
	struct ibudget_stop_point *here; /* the point at @last_pc, if there is one */
	struct ibudget_stop_point *reached;
	bool interrupted; /* a handler has come since that look */
	bool qualified; /* the thread has met the request's condition at that look */
	u32 count;
	struct ibudget_stop_point point[]; /* sorted by pc */
};

struct ibudget_points *ibudget_points_create(const struct ibudget_point *list, u32 count);
struct ibudget_stop_point *ibudget_points_find(struct ibudget_points *points, unsigned long pc);
void ibudget_points_stand(struct ibudget_points *points, unsigned long pc);
bool ibudget_points_visit(struct ibudget_points *points, unsigned long pc, bool moved,
			  bool qualifies);
void ibudget_points_reported(struct ibudget_points *points);
void ibudget_points_interrupted(struct ibudget_points *points, unsigned long pc);

#endif
