/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded numbers. Saved schedules depend on the sequence, so it is no library's to change. */
#ifndef IBUDGET_BASE_RANDOM_H
#define IBUDGET_BASE_RANDOM_H

#include "base/util.h"

/* The finaliser of SplitMix64 (Steele, Lea and Flood, 2014). */
static inline uint64_t random_mix(uint64_t value)
{
	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return value ^ value >> 31;
}

static inline uint64_t random_next(uint64_t *state)
{
	*state += 0x9e3779b97f4a7c15;
	return random_mix(*state);
}

static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
	return random_next(state) % bound;
}

#endif
