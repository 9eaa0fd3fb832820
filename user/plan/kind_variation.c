// SPDX-License-Identifier: GPL-2.0
/*
 * An earlier run's order of accesses, with a few moved past a rival. So what it took to get to rare
 * code is kept, and a bug that needs many accesses in one order is come at step by step.
 */
#include "base/random.h"
#include "plan/contest.h"

#define MAX_MOVES 3
#define RIVAL_TRIES 24
#define LOOKAHEAD 8 /* passages that a thread may leave out */
#define ONE_RUNS_WILD_IN 4

/* A thread makes its passages from @passage on no sooner than @time, or those up to it no later. */
struct move {
	unsigned int thread, passage, time;
};

/* The passage with the index N is at the time 2N + 1. */
struct variation {
	struct contest contest;
	struct move moves[MAX_MOVES];
	unsigned int wild_from; /* the time at which threads begin to duel */
};

static bool are_rivals(const struct contest *contest, unsigned int one, unsigned int other)
{
	const struct passage *at = contest->precedent->at;
	const struct race_site *site = &contest->stage->posts[at[one].post];
	const struct race_site *rival = &contest->stage->posts[at[other].post];

	return at[one].thread != at[other].thread && site->words & rival->words &&
	       (site->writes || rival->writes);
}

/* Some passage at a post of weight. */
static unsigned int any_passage(struct contest *contest)
{
	const struct precedent *precedent = contest->precedent;
	unsigned int first = contest_below(contest, precedent->count);
	int post = contest_any_post(contest);

	for (unsigned int i = 0; i < precedent->count; i++) {
		if (precedent->at[(first + i) % precedent->count].post == post)
			return (first + i) % precedent->count;
	}
	return first;
}

/* Either of two rivals gets to the other's far side. */
static struct move any_move(struct contest *contest)
{
	unsigned int one = any_passage(contest), other = one, mover, mark;

	for (int i = 0; i < RIVAL_TRIES && !are_rivals(contest, one, other); i++)
		other = contest_below(contest, contest->precedent->count);
	mover = contest_below(contest, 2) ? one : other;
	mark = one + other - mover;
	return (struct move){ contest->precedent->at[mover].thread, mover,
			      2 * mark + (mark > mover ? 2 : 0) };
}

static void begin(struct contest *contest)
{
	struct variation *variation = (struct variation *)contest;
	unsigned int count = contest->precedent->count;

	contest->max_hits = MAX(contest->max_hits, contest->precedent->most_hits + 1);
	variation->wild_from = UINT_MAX;
	if (!contest_below(contest, ONE_RUNS_WILD_IN))
		variation->wild_from = contest_below(contest, 2 * count + 1);
	for (uint64_t i = count ? 1 + contest_below(contest, MAX_MOVES) : 0; i--;)
		variation->moves[i] = any_move(contest);
}

static void follow(const struct variation *variation, struct contender *mover, unsigned int passage)
{
	unsigned int time = 2 * passage + 1;

	for (const struct move *move = variation->moves; move < variation->moves + MAX_MOVES;
	     move++) {
		if (move->thread != mover->thread)
			continue;
		if (move->time > 2 * move->passage && passage >= move->passage)
			time = MAX(time, move->time);
		else if (move->time <= 2 * move->passage && passage <= move->passage)
			time = MIN(time, move->time);
	}
	if (time < variation->wild_from)
		mover->priority = BAND_TOP * BAND_WIDTH - 1 - time;
	else
		contender_draw(mover, BAND_NORMAL);
}

/* A thread's mark is its next passage. One that strays from its path runs on, or now and then waits. */
static void stop(struct contest *contest, struct contender *mover, enum stop stop)
{
	const struct variation *variation = (struct variation *)contest;
	const struct precedent *precedent = contest->precedent;
	unsigned int passage = mover->mark;

	if (stop == STOP_BIRTH)
		mover->mark =
			mover->thread < MAX_ACTORS ? precedent->first[mover->thread] : NO_PASSAGE;
	if (contender_settle(mover, stop))
		return;
	for (int i = 0; i < LOOKAHEAD && passage != NO_PASSAGE; i++) {
		if (stop != STOP_SITE || precedent->at[passage].post == mover->post) {
			mover->mark = stop == STOP_SITE ? precedent->at[passage].next : passage;
			follow(variation, mover, passage);
			return;
		}
		passage = precedent->at[passage].next;
	}
	if (mover->priority < BAND_WANTED * BAND_WIDTH ||
	    !random_below(&mover->random, ONE_RUNS_WILD_IN))
		contender_draw(mover, BAND_NORMAL);
}

const struct plan_kind plan_variation = { sizeof(struct variation), .may_starve = true,
					  .begin = begin, .stop = stop };
