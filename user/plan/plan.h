/* SPDX-License-Identifier: GPL-2.0 */
/* A plan for one run, and drawing one from the portfolio. */
#ifndef IBUDGET_PLAN_PLAN_H
#define IBUDGET_PLAN_PLAN_H

#include "plan/contest.h"

struct plan {
	const struct plan_kind *kind;
	uint64_t seed;
	bool holds_exit; /* until the other threads have stopped */
	struct stage stage;
	struct precedent precedent;
};

/* What all plans of a search go by. */
struct setting {
	bool uses_sites; /* else threads are only preempted at random counts */
	bool is_short; /* the plain run, so that any may be stepped whole */
	uint64_t instructions; /* of that */
};

enum portfolio {
	PORTFOLIO_LONG, /* for a run that watches few sites */
	PORTFOLIO_SHORT,
	PORTFOLIO_REHEARSED,
	NR_PORTFOLIOS,
};

const struct plan_kind *plan_any_kind(enum portfolio portfolio, uint64_t *random);
/* Draws one blind. A long run that is profiled needs its breakpoints for that. */
void plan_draw(struct plan *plan, struct setting setting, uint64_t seed,
	       const struct race_sites *sites, bool is_profiled);

#endif
