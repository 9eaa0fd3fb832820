/* SPDX-License-Identifier: GPL-2.0 */
/* Deciding a run by priorities, which a seed changes at sites or at random counts. */
#ifndef IBUDGET_CLI_STRATEGY_H
#define IBUDGET_CLI_STRATEGY_H

#include "trial.h"

enum method {
	METHOD_MIXED,
	METHOD_UNIFORM, /* for comparison: a few preemptions anywhere, and no profile */
};

/* Fills in @watch. A long run that is profiled needs its breakpoints for that. */
struct chooser *strategy_create(enum method method, uint64_t seed, const struct measure *plain,
				const struct race_sites *sites, bool is_profiled,
				struct watch *watch);

#endif
