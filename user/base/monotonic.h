/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBUDGET_BASE_MONOTONIC_H
#define IBUDGET_BASE_MONOTONIC_H

#include "base/util.h"

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_SECOND 1000000000ULL

static inline uint64_t clock_nanoseconds(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline uint64_t monotonic_nanoseconds(void)
{
	return clock_nanoseconds(CLOCK_MONOTONIC);
}

static inline double monotonic_seconds(void)
{
	return (double)monotonic_nanoseconds() / NS_PER_SECOND;
}

#endif
