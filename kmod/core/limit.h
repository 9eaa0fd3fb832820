/* SPDX-License-Identifier: GPL-2.0 */
/* The arithmetic that all of a thread's counts share. */
#ifndef IBUDGET_LIMIT_H
#define IBUDGET_LIMIT_H

#include <linux/ibudget.h>
#include <linux/minmax.h>

/* No counter takes a shorter period. */
#define IBUDGET_MIN_PERIOD 2U

static inline u64 ibudget_add_saturated(u64 a, u64 b)
{
	return a + min(b, IBUDGET_UNLIMITED - a);
}

/* The total that a request with @flags means by @count. */
static inline u64 ibudget_limit(u64 done, u64 count, u32 flags)
{
	return ibudget_add_saturated(flags & IBUDGET_F_TOTAL ? 0 : done, count);
}

static inline u64 ibudget_left(u64 done, u64 limit)
{
	return limit - min(limit, done);
}

/* One short of the margin, so that the latest allowed overflow still leaves a tail. */
static inline u64 ibudget_period(u64 left, u64 margin)
{
	return ibudget_left(ibudget_add_saturated(margin, 1), left);
}

#endif
