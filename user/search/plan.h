/* SPDX-License-Identifier: GPL-2.0 */
/* A plan for one run, and drawing one from the portfolio. */
#ifndef IBUDGET_SEARCH_PLAN_H
#define IBUDGET_SEARCH_PLAN_H

#include "search/contest.h"
#include "search/situation.h"

struct plan {
	const struct plan_kind *kind;
	uint64_t seed;
	bool holds_exit; /* until the other threads have stopped */
	struct stage stage;
	struct precedent precedent;
};

enum portfolio {
	PORTFOLIO_LONG, /* for a run that watches few sites */
	PORTFOLIO_SHORT,
	PORTFOLIO_REHEARSED,
	NR_PORTFOLIOS,
};

const struct plan_kind *plan_any_kind(enum portfolio portfolio, uint64_t *random);
/* A long run that is profiled needs its breakpoints for that. */
void plan_draw(struct plan *plan, enum method method, uint64_t seed, const struct measure *plain,
	       const struct race_sites *sites, bool is_profiled);
/* Fills in @watch. */
struct search_policy *policy_of_plan(const struct plan *plan, const struct measure *plain,
				     bool is_profiled, struct watch *watch);

#endif
