// SPDX-License-Identifier: GPL-2.0
/*
 * A few wishes that name accesses and no thread: "this load sees the Kth store there", or "does not
 * see that store" (Wolff et al., ASPLOS 2024). They put threads in bands, within which those duel.
 * So a wish may come to nothing, but cannot keep a run from ending.
 */
#include "plan/contest.h"

#define MAX_WISHES 3

struct wish {
	int load, store; /* the load may be any access */
	uint64_t stores_left; /* until the one that is to be seen */
	bool is_to_see;
	bool would_see; /* if it were made now */
	bool is_granted;
};

struct reads_from {
	struct contest contest;
	struct wish wishes[MAX_WISHES];
	unsigned int count;
	bool favours_loader; /* it runs on once it has got its wish, to act on what it has seen */
};

static int any_store_for(struct contest *contest, int load)
{
	const struct race_site *posts = contest->stage->posts;
	unsigned int seen = 0;
	int store = load;

	for (unsigned int i = 0; i < contest->stage->count; i++) {
		if (posts[i].writes && posts[i].words & posts[load].words &&
		    !contest_below(contest, ++seen))
			store = (int)i;
	}
	return store;
}

static void begin(struct contest *contest)
{
	struct reads_from *plan = (struct reads_from *)contest;

	plan->count = 1 + contest_below(contest, MAX_WISHES);
	plan->favours_loader = contest_below(contest, 2);
	for (struct wish *wish = plan->wishes; wish < plan->wishes + plan->count; wish++) {
		wish->load = contest_any_post(contest);
		wish->store = any_store_for(contest, wish->load);
		wish->is_to_see = contest_below(contest, 3);
		if (wish->is_to_see)
			wish->stores_left = contest_any_arrival(
				contest, contest->stage->posts[wish->store].hits);
	}
}

static bool overwrites(const struct stage *stage, const struct wish *wish, int post)
{
	return stage->posts[post].writes &&
	       stage->posts[post].words & stage->posts[wish->load].words;
}

/* 1 if the wish wants an access at @post to be made now, and -1 if it wants that put off. */
static int vote(const struct stage *stage, const struct wish *wish, int post)
{
	bool is_ripe = wish->would_see == wish->is_to_see;

	if (wish->is_granted)
		return 0;
	if (post == wish->load && (is_ripe || post != wish->store))
		return is_ripe ? 1 : -1;
	if (post == wish->store)
		return wish->is_to_see && !is_ripe ? 1 : -1;
	if (!overwrites(stage, wish, post) || !wish->would_see)
		return 0;
	return wish->is_to_see ? -1 : 1;
}

static enum band band_of(const struct reads_from *plan, const struct contender *contender)
{
	int votes = 0;

	for (unsigned int i = 0; contender->post != NO_POST && i < plan->count && !votes; i++)
		votes = vote(plan->contest.stage, &plan->wishes[i], contender->post);
	if (!votes)
		return contender->mark ? BAND_TOP : BAND_NORMAL;
	return votes > 0 ? BAND_WANTED : BAND_AVOIDED;
}

static void stop(struct contest *contest, struct contender *mover, enum stop stop)
{
	if (stop == STOP_BLOCK)
		mover->mark = false;
	if (!contender_settle(mover, stop))
		contender_draw(mover, band_of((struct reads_from *)contest, mover));
}

static void follow(struct reads_from *plan, struct wish *wish, struct contender *mover)
{
	int post = mover->last_post;

	if (!wish->is_granted && post == wish->load && wish->would_see == wish->is_to_see) {
		wish->is_granted = true;
		mover->mark = plan->favours_loader;
	}
	if (post == wish->store) {
		wish->stores_left = less(wish->stores_left, 1);
		wish->would_see = !wish->stores_left;
	} else if (overwrites(plan->contest.stage, wish, post)) {
		wish->would_see = false;
	}
}

static void pass(struct contest *contest, struct contender *mover, const struct race_site *site)
{
	struct reads_from *plan = (struct reads_from *)contest;

	for (unsigned int i = 0; i < plan->count; i++)
		follow(plan, &plan->wishes[i], mover);
	array_for_each(struct contender, other, contest->threads) {
		if (other->priority >= 0 && contest_is_rival(contest, other, site))
			contender_draw(other, band_of(plan, other));
	}
}

const struct plan_kind plan_reads_from = { sizeof(struct reads_from), .may_starve = true,
					   .begin = begin, .stop = stop, .pass = pass };
