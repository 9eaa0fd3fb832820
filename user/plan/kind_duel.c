// SPDX-License-Identifier: GPL-2.0
/*
 * Partial order sampling (Yuan, Yang and Gu, CAV 2018): a thread draws a priority at each site, and
 * again when a rival makes its access.
 */
#include "base/random.h"
#include "plan/contest.h"

static void stop(struct contest *contest __always_unused, struct contender *mover, enum stop stop)
{
	if (!contender_settle(mover, stop))
		contender_draw(mover, stop == STOP_WAKE && random_below(&mover->random, 2) ?
					      BAND_TOP :
					      BAND_NORMAL);
}

static void pass(struct contest *contest, struct contender *mover __always_unused,
		 const struct race_site *site)
{
	array_for_each(struct contender, other, contest->threads) {
		if (contest_is_rival(contest, other, site))
			contender_draw(other, BAND_NORMAL);
	}
}

const struct plan_kind plan_duel = { sizeof(struct contest), .stop = stop, .pass = pass };
