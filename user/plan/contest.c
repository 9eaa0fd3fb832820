// SPDX-License-Identifier: GPL-2.0
#include "base/random.h"
#include "plan/contest.h"

#define USUAL_HITS 16

struct contest *contest_begin(const struct plan_kind *kind, const struct stage *stage,
			      const struct precedent *precedent, uint64_t seed)
{
	struct contest *contest = g_malloc0(kind->size);

	*contest = (struct contest){ kind,
				     stage,
				     precedent,
				     seed,
				     seed,
				     array_new(struct contender),
				     .max_hits = USUAL_HITS };
	if (kind->begin)
		kind->begin(contest);
	return contest;
}

void contest_free(struct contest *contest)
{
	g_array_unref(contest->threads);
	g_free(contest);
}

static void seed_contender(const struct contest *contest, struct contender *contender)
{
	contender->random = random_mix(contest->seed + contender->thread) +
			    (contender->arrival * MAX_POSTS + contender->post);
}

struct contender *contest_thread(struct contest *contest, unsigned int thread)
{
	while (contest->threads->len <= thread) {
		unsigned int number = contest->threads->len;
		struct contender *born = array_at(contest->threads, struct contender, number);

		*born = (struct contender){ .thread = number, NO_POST, NO_POST };
		seed_contender(contest, born);
		contest->kind->stop(contest, born, STOP_BIRTH);
	}
	return &g_array_index(contest->threads, struct contender, thread);
}

/* Only now and then, since two that spin with stores would otherwise keep all others waiting. */
static void revive_spinners(struct contest *contest, const struct race_site *site)
{
	array_for_each(struct contender, other, contest->threads) {
		if (other->is_spinning && other->last_post != NO_POST &&
		    contest->stage->posts[other->last_post].words & site->words &&
		    random_below(&other->random, 2)) {
			other->is_spinning = false;
			contest->kind->stop(contest, other, STOP_BLOCK);
		}
	}
}

struct contender *contest_move(struct contest *contest, unsigned int thread)
{
	struct contender *mover = contest_thread(contest, thread);
	const struct race_site *site;

	mover->is_spinning = false;
	if (mover->post == NO_POST)
		return mover;
	site = &contest->stage->posts[mover->post];
	mover->post = NO_POST;
	if (site->writes && contest->lowest)
		revive_spinners(contest, site);
	if (contest->kind->pass)
		contest->kind->pass(contest, mover, site);
	return mover;
}

void contest_arrive(struct contest *contest, unsigned int thread, int post, uint64_t arrival)
{
	struct contender *mover = contest_move(contest, thread);

	mover->post = mover->last_post = post;
	mover->arrival = arrival;
	seed_contender(contest, mover);
	contest->kind->stop(contest, mover, STOP_SITE);
	if (contest->kind->may_starve && arrival >= contest->max_hits)
		contest_drop(contest, mover);
}

void contest_stop(struct contest *contest, unsigned int thread, enum stop stop)
{
	contest->kind->stop(contest, contest_move(contest, thread), stop);
}

void contest_spin(struct contest *contest, unsigned int thread)
{
	struct contender *mover = contest_move(contest, thread);

	contest_drop(contest, mover);
	mover->is_spinning = true;
}

uint64_t contest_below(struct contest *contest, uint64_t bound)
{
	return random_below(&contest->random, bound);
}

int contest_any_post(struct contest *contest)
{
	return (int)choose_by_weight(contest->stage->weights, contest->stage->count,
				     &contest->random);
}

uint64_t contest_any_arrival(struct contest *contest, uint64_t most)
{
	uint64_t arrival = 1;

	most = CLAMP(most, 1, MOST_HITS);
	if (!contest_below(contest, 3))
		arrival += contest_below(contest, most);
	else
		while (arrival < most && !contest_below(contest, 3))
			arrival++;
	contest->max_hits = MAX(contest->max_hits, arrival + 2);
	return arrival;
}

uint64_t contest_any_own_arrival(struct contest *contest, int post)
{
	const struct stage *stage = contest->stage;

	return contest_any_arrival(contest, stage->most_visits[post] ?: stage->posts[post].hits);
}

void contest_drop(struct contest *contest, struct contender *contender)
{
	contender->priority = --contest->lowest;
}

void contender_draw(struct contender *contender, enum band band)
{
	contender->priority =
		band * BAND_WIDTH + (int64_t)random_below(&contender->random, BAND_WIDTH);
}

bool contender_settle(struct contender *contender, enum stop stop)
{
	if (stop != STOP_BIRTH && stop != STOP_SPAWN)
		return false;
	contender_draw(contender, stop == STOP_BIRTH ? BAND_TOP : BAND_CREATOR);
	return true;
}
