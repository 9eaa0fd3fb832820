/* SPDX-License-Identifier: GPL-2.0 */
/* Deciding a run with a given few preemptions. Each choice that costs none is made at random. */
#ifndef IBUDGET_SEARCH_POLICY_BOUNDED_H
#define IBUDGET_SEARCH_POLICY_BOUNDED_H

#include "search/situation.h"

/* The first thread that comes to a switch point of the same kind, ordinal and site is preempted. */
struct aims {
	size_t count;
	struct switch_point at[FULL_SPEED_POINTS];
};

/* Fills in @watch. */
struct search_policy *policy_bounded(uint64_t seed, const struct aims *aims, struct watch *watch);

#endif
