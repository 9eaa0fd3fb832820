// SPDX-License-Identifier: GPL-2.0
#include "base/points.h"
#include "base/random.h"
#include "plan/plan.h"

#define ONE_GOES_INSIDE_IN 3
#define ONE_LETS_EXIT_IN 4

struct share {
	const struct plan_kind *kind;
	unsigned int percent[NR_PORTFOLIOS];
};

/* clang-format off */
static const struct share shares[] = {
	{ &plan_duel,       { 35, 25,  8 } },
	{ &plan_ambush,     { 25, 20, 18 } },
	{ &plan_relapse,    { 16, 12,  8 } },
	{ &plan_reads_from, {  6, 12, 22 } },
	{ &plan_ranks,      {  4,  8, 10 } },
	{ &plan_uniform,    {  0,  8,  5 } },
	{ &plan_lockstep,   {  6,  3,  5 } },
	{ &plan_variation,  {  0,  0, 24 } },
	{ &plan_counts,     {  8, 12,  0 } },
};

/* clang-format on */

const struct plan_kind *plan_any_kind(enum portfolio portfolio, uint64_t *random)
{
	uint64_t percent = random_below(random, 100);
	const struct share *share = shares;

	while (percent >= share->percent[portfolio])
		percent -= share++->percent[portfolio];
	return share->kind;
}

void plan_draw(struct plan *plan, struct setting setting, uint64_t seed,
	       const struct race_sites *sites, bool is_profiled)
{
	struct casting casting = { .is_short = setting.is_short };

	plan->seed = random_next(&seed);
	plan->holds_exit = setting.uses_sites && random_below(&seed, ONE_LETS_EXIT_IN);
	plan->kind = &plan_counts;
	if (setting.uses_sites && (casting.is_short || !is_profiled))
		plan->kind =
			plan_any_kind(casting.is_short ? PORTFOLIO_SHORT : PORTFOLIO_LONG, &seed);
	if (plan->kind->needs_few_sites)
		casting.wanted = 1 + random_below(&seed, FULL_SPEED_POINTS);
	else if (plan->kind != &plan_counts)
		casting.wanted = casting.is_short ? MAX_POSTS : FULL_SPEED_POINTS;
	casting.goes_inside = !random_below(&seed, ONE_GOES_INSIDE_IN);
	stage_choose(&plan->stage, sites, casting, &seed);
	if (!plan->stage.count)
		plan->kind = &plan_counts;
}
