// SPDX-License-Identifier: GPL-2.0
/*
 * Threads take turns, one access each. So all that run the same code are in the same window at once,
 * however many they are. One may have a head start.
 */
#include "base/random.h"
#include "plan/contest.h"

#define LONGEST_HEAD_START 6

struct lockstep {
	struct contest contest;
	int64_t turns;
	bool has_head_starts;
};

static void begin(struct contest *contest)
{
	((struct lockstep *)contest)->has_head_starts = contest_below(contest, 2);
}

static void stop(struct contest *contest, struct contender *mover, enum stop stop)
{
	struct lockstep *lockstep = (struct lockstep *)contest;

	if (stop == STOP_BIRTH && lockstep->has_head_starts && random_below(&mover->random, 2))
		mover->mark = 1 + random_below(&mover->random, LONGEST_HEAD_START);
	if (contender_settle(mover, stop))
		return;
	if (mover->mark)
		mover->mark--;
	else
		mover->priority = BAND_WANTED * BAND_WIDTH - ++lockstep->turns;
}

const struct plan_kind plan_lockstep = { sizeof(struct lockstep), .begin = begin, .stop = stop };
