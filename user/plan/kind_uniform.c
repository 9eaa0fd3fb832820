// SPDX-License-Identifier: GPL-2.0
/*
 * Each order of the accesses to one word is equally likely (Zhao et al., ASPLOS 2025). All other
 * accesses go first. Then the next thread is drawn with a weight of how many it has left to make: each
 * waits for an exponential time at that rate, and the earliest wins.
 */
#include <math.h>

#include "base/random.h"
#include "plan/contest.h"

#define TICKS (1 << 24) /* in a wait at the rate of 1, on average */

struct uniform {
	struct contest contest;
	uint64_t words;
	int64_t now;
};

static void begin(struct contest *contest)
{
	const struct stage *stage = contest->stage;
	struct uniform *uniform = (struct uniform *)contest;

	uniform->words = stage->posts[contest_any_post(contest)].words;
	for (unsigned int i = 0; i < stage->count; i++) {
		if (stage->posts[i].words & uniform->words)
			contest->max_hits =
				MAX(contest->max_hits, MIN(stage->most_visits[i] + 1U, MOST_HITS));
	}
}

static uint64_t accesses_of(const struct uniform *uniform, unsigned int thread)
{
	const struct stage *stage = uniform->contest.stage;
	uint64_t count = 0;

	for (unsigned int i = 0; thread < MAX_ACTORS && i < stage->count; i++) {
		if (stage->posts[i].words & uniform->words)
			count += MIN(stage->visits[thread][i], MOST_HITS);
	}
	return count;
}

static int64_t wait_at_rate(uint64_t *random, uint64_t rate)
{
	double chance = (double)(1 + random_below(random, TICKS)) / TICKS;

	return (int64_t)(-log(chance) * TICKS / (double)rate);
}

/* A thread's mark is how many accesses it has left. */
static void stop(struct contest *contest, struct contender *mover, enum stop stop)
{
	struct uniform *uniform = (struct uniform *)contest;
	int64_t due;

	if (stop == STOP_BIRTH)
		mover->mark = accesses_of(uniform, mover->thread);
	if (contender_settle(mover, stop))
		return;
	if (stop != STOP_SITE || !(contest->stage->posts[mover->post].words & uniform->words)) {
		contender_draw(mover, BAND_WANTED);
		return;
	}
	due = uniform->now + wait_at_rate(&mover->random, MAX(mover->mark, 1));
	mover->priority = MAX(BAND_WANTED * BAND_WIDTH - 1 - due, 0);
}

static void pass(struct contest *contest, struct contender *mover, const struct race_site *site)
{
	struct uniform *uniform = (struct uniform *)contest;

	if (!(site->words & uniform->words) || mover->priority < 0)
		return;
	mover->mark = less(mover->mark, 1);
	uniform->now = MAX(uniform->now, BAND_WANTED * BAND_WIDTH - 1 - mover->priority);
}

const struct plan_kind plan_uniform = { sizeof(struct uniform), .may_starve = true, .begin = begin,
					.stop = stop, .pass = pass };
