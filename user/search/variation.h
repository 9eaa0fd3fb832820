/* SPDX-License-Identifier: GPL-2.0 */
/* The share of a search's runs that places signals, or preempts at any instruction of --in. */
#ifndef IBUDGET_SEARCH_VARIATION_H
#define IBUDGET_SEARCH_VARIATION_H

#include "search/trial.h"

/* For a trial that has begun: returns @chosen, a policy that wraps it, or one in its place. */
struct search_policy *variation_of(struct trial *trial, uint64_t run, uint64_t seed,
				   struct search_policy *chosen);
/* Once the plain run is over: is there a signal to place in any of so many @runs? */
bool variation_has_signals(const struct bounds *bounds, uint64_t runs);
/* Lets the trial try timers that are too far off to count, if it has no others. */
void variation_allow_stall(struct trial *trial);

#endif
