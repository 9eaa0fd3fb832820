// SPDX-License-Identifier: GPL-2.0
/*
 * One thread drops at a site, and comes back on top after some rival's access: while what it has
 * read is stale, and the rival is not yet done.
 */
#include "base/random.h"
#include "plan/contest.h"

#define RIVALS_PER_RELAPSE 4 /* on average */

struct relapse {
	struct contest contest;
	int post; /* NO_POST once a thread has dropped there */
	uint64_t arrival;
	unsigned int victim;
};

static void begin(struct contest *contest)
{
	struct relapse *relapse = (struct relapse *)contest;

	relapse->post = contest_any_post(contest);
	relapse->arrival = contest_any_own_arrival(contest, relapse->post);
}

static void stop(struct contest *contest, struct contender *mover, enum stop stop)
{
	struct relapse *relapse = (struct relapse *)contest;

	if (stop == STOP_BIRTH) {
		contender_draw(mover, BAND_NORMAL);
	} else if (stop == STOP_SITE && mover->post == relapse->post &&
		   mover->arrival == relapse->arrival) {
		contest_drop(contest, mover);
		relapse->post = NO_POST;
		relapse->victim = mover->thread;
	}
}

static void pass(struct contest *contest, struct contender *mover __always_unused,
		 const struct race_site *site)
{
	struct contender *victim = contest_thread(contest, ((struct relapse *)contest)->victim);

	if (victim->priority < 0 && contest_is_rival(contest, victim, site) &&
	    !random_below(&victim->random, RIVALS_PER_RELAPSE))
		contender_draw(victim, BAND_TOP);
}

const struct plan_kind plan_relapse = { sizeof(struct relapse), .begin = begin, .stop = stop,
					.pass = pass };
