/* SPDX-License-Identifier: GPL-2.0 */
/* A set of addresses, in the form that a request's stop points take. */
#ifndef IBUDGET_BASE_POINTS_H
#define IBUDGET_BASE_POINTS_H

#include <ibudget.h>

#include "base/util.h"

/* Up to this many cost no stepping: the debug registers that every supported CPU has. */
#define FULL_SPEED_POINTS 4

struct points {
	unsigned int count;
	bool has_overflowed; /* so some are missing */
	struct ibudget_point at[IBUDGET_MAX_POINTS];
};

bool points_have(const struct points *points, uint64_t pc);
/* A stop at the first arrival at @pc. 0 stands for no address, and is left out. */
void points_add(struct points *points, uint64_t pc);
void points_add_all(struct points *points, const struct points *more);

static inline void points_give(const struct points *points, struct ibudget_request *request)
{
	request->nr_points = points->count;
	request->points = points->count ? (uintptr_t)points->at : 0;
}

#endif
