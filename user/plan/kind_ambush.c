// SPDX-License-Identifier: GPL-2.0
/*
 * Threads keep the priorities that they are born with, but at a few sites. There the first or every
 * thread drops at its Kth arrival, or each draws anew.
 */
#include "base/points.h"
#include "plan/contest.h"

#define ONE_IS_SINGLE_IN 2

enum action {
	PASS,
	REDRAW,
	DROP_FIRST,
	DROP_EVERY,
	NR_ACTIONS,
};

struct ambush {
	struct contest contest;
	uint8_t actions[MAX_POSTS];
	uint16_t arrivals[MAX_POSTS];
};

static void begin(struct contest *contest)
{
	struct ambush *ambush = (struct ambush *)contest;
	unsigned int count = contest->stage->count;
	bool takes_all = count <= FULL_SPEED_POINTS && contest_below(contest, 2);

	if (!takes_all && !contest_below(contest, ONE_IS_SINGLE_IN)) {
		int post = contest_any_post(contest);

		ambush->actions[post] = DROP_FIRST;
		ambush->arrivals[post] = contest_any_own_arrival(contest, post);
		return;
	}
	for (uint64_t i = takes_all ? count : 1 + contest_below(contest, FULL_SPEED_POINTS); i--;) {
		int post = takes_all ? (int)i : contest_any_post(contest);

		ambush->actions[post] = REDRAW + contest_below(contest, NR_ACTIONS - REDRAW);
		ambush->arrivals[post] = contest_any_own_arrival(contest, post);
	}
}

static void stop(struct contest *contest, struct contender *mover, enum stop stop)
{
	struct ambush *ambush = (struct ambush *)contest;
	uint8_t *action = stop == STOP_SITE ? &ambush->actions[mover->post] : NULL;

	if (stop == STOP_BIRTH || (action && *action == REDRAW)) {
		contender_draw(mover, BAND_NORMAL);
	} else if (action && *action != PASS && ambush->arrivals[mover->post] == mover->arrival) {
		contest_drop(contest, mover);
		*action = *action == DROP_FIRST ? PASS : *action;
	}
}

const struct plan_kind plan_ambush = { sizeof(struct ambush), .needs_few_sites = true,
				       .begin = begin, .stop = stop };
