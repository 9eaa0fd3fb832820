/* SPDX-License-Identifier: GPL-2.0 */
/* Deciding a run by priorities, which a seed changes at sites or at random counts. */
#ifndef IBUDGET_SEARCH_POLICY_PRIORITY_H
#define IBUDGET_SEARCH_POLICY_PRIORITY_H

#include "search/situation.h"

enum method {
	METHOD_MIXED,
	METHOD_UNIFORM, /* for comparison: a few preemptions anywhere, and no profile */
};

/* Fills in @watch. A long run that is profiled needs its breakpoints for that. */
struct search_policy *policy_priority(enum method method, uint64_t seed,
				      const struct measure *plain, const struct race_sites *sites,
				      bool is_profiled, struct watch *watch);

#endif
