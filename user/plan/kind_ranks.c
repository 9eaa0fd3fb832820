// SPDX-License-Identifier: GPL-2.0
/*
 * Sites have the priorities, and a thread has that of the site that it waits at. So a hundred threads
 * at one site count as one, and a thread that differs from them is as likely to go first.
 */
#include "base/random.h"
#include "plan/contest.h"

#define TIES (1 << 20) /* the part of a priority that tells the threads at one site apart */

struct ranks {
	struct contest contest;
	uint64_t draws[MAX_POSTS];
	bool redraws; /* for a site, whenever a thread has passed it */
};

static void begin(struct contest *contest)
{
	struct ranks *ranks = (struct ranks *)contest;

	ranks->redraws = contest_below(contest, 2);
	for (unsigned int i = 0; i < contest->stage->count; i++)
		ranks->draws[i] = random_next(&contest->random);
}

static void rank(const struct ranks *ranks, struct contender *contender)
{
	contender->priority = BAND_NORMAL * BAND_WIDTH +
			      (int64_t)(ranks->draws[contender->post] % (BAND_WIDTH / TIES) * TIES +
					contender->random % TIES);
}

static void stop(struct contest *contest, struct contender *mover, enum stop stop)
{
	if (stop == STOP_SITE)
		rank((struct ranks *)contest, mover);
	else if (!contender_settle(mover, stop))
		contender_draw(mover, BAND_NORMAL);
}

static void pass(struct contest *contest, struct contender *mover,
		 const struct race_site *site __always_unused)
{
	struct ranks *ranks = (struct ranks *)contest;
	int post = mover->last_post;

	if (!ranks->redraws)
		return;
	ranks->draws[post] = random_mix(ranks->draws[post]);
	array_for_each(struct contender, other, contest->threads) {
		if (other->post == post && other->priority >= 0)
			rank(ranks, other);
	}
}

const struct plan_kind plan_ranks = { sizeof(struct ranks), .may_starve = true, .begin = begin,
				      .stop = stop, .pass = pass };
