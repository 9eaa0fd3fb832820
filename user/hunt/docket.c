// SPDX-License-Identifier: GPL-2.0
#include "base/points.h"
#include "base/random.h"
#include "hunt/docket.h"

#define TRIES_OF_A_LOOSE_PAIR 3

struct effort {
	unsigned int quiet_surveys; /* in a row, after which no more are made */
	unsigned int surveys, holds;
};

static const struct effort *effort_of(const struct docket *docket)
{
	static const struct effort of_short = { 4, 40, 400 }, of_long = { 3, 8, 80 };

	return docket->is_short ? &of_short : &of_long;
}

/* The lowest goes first. Surveys come in between. */
enum urgency {
	URGENT_PLAIN,
	URGENT_UNKNOWN,
	URGENT_AGAIN,
	URGENT_USERS_BOUND,
	URGENT_SURVEY,
	URGENT_BOUND,
	URGENT_LAST_TRY,
	URGENT_NEVER,
};

static enum urgency urgency_of(const struct docket *docket, unsigned int index)
{
	const struct pair *pair = &docket->pairs.at[index];
	const struct pair_lead *lead = &docket->leads[index];
	const struct race_spot *spots = docket->pairs.spots;

	if (lead->has_met || lead->tries >= (pair->is_loose ? TRIES_OF_A_LOOSE_PAIR : 1))
		return URGENT_NEVER;
	if (!pair->is_loose)
		return spots[pair->sides[0].spot].is_users && spots[pair->sides[1].spot].is_users ?
			       URGENT_USERS_BOUND :
			       URGENT_BOUND;
	if (!lead->tries)
		return pairs_nature(&docket->pairs, pair) == NATURE_PLAIN ? URGENT_PLAIN :
									    URGENT_UNKNOWN;
	return lead->tries == 1 && docket->is_short ? URGENT_AGAIN : URGENT_LAST_TRY;
}

static bool is_watched(const struct orders *orders, unsigned int spot)
{
	for (unsigned int i = 0; i < orders->nr_spots; i++) {
		if (orders->spots[i] == spot)
			return true;
	}
	return false;
}

/* Two programs of one run may have a spot at the same address, which takes one breakpoint. */
static void watch(const struct docket *docket, struct orders *orders, unsigned int spot)
{
	const struct race_spot *spots = docket->pairs.spots;

	for (unsigned int i = 0; i < orders->nr_spots; i++) {
		if (spots[orders->spots[i]].pc == spots[spot].pc)
			return;
	}
	if (orders->nr_spots < (orders->surveys ? MAX_WATCHED : FULL_SPEED_POINTS))
		orders->spots[orders->nr_spots++] = spot;
}

/* Would holding a thread as @orders say be the next try at that pair too? */
static bool goes_along(const struct docket *docket, const struct orders *orders, unsigned int index)
{
	const struct pair *pair = &docket->pairs.at[index], *aim = &docket->pairs.at[orders->pair];

	return !docket->leads[index].has_met && orders->hold != HOLD_AT_ARRIVAL &&
	       docket->leads[index].tries == docket->leads[orders->pair].tries &&
	       pair->sides[orders->side].spot == orders->spots[0] && pair->address == aim->address;
}

static void order_hold(const struct docket *docket, unsigned int index, uint64_t seed,
		       struct orders *orders)
{
	static const enum hold holds[] = { HOLD_AT_ADDRESS, HOLD_AT_ARRIVAL, HOLD_AT_ANY };
	const struct pair_lead *lead = &docket->leads[index];
	const struct pair *pairs = docket->pairs.at;
	enum hold hold = holds[lead->tries % ARRAY_SIZE(holds)];

	/* Where only some arrivals were stepped, their number is of no use. */
	if (hold == HOLD_AT_ARRIVAL && !docket->is_short)
		hold = HOLD_AT_ANY;
	*orders = (struct orders){ lead->tries < 2 ? lead->seed : seed, .hold = hold, .pair = index,
				   .side = lead->tries >= 2 && lead->tries % 2 == 0 };
	watch(docket, orders, pairs[index].sides[orders->side].spot);
	watch(docket, orders, pairs[index].sides[!orders->side].spot);
	for (unsigned int i = 0; i < docket->pairs.count; i++) {
		if (goes_along(docket, orders, i))
			watch(docket, orders, pairs[i].sides[!orders->side].spot);
	}
}

/* A run that is stepped anyway can watch many spots, and holding threads there varies its course. */
static void order_survey(const struct docket *docket, uint64_t seed, struct orders *orders)
{
	unsigned int count = docket->pairs.count;

	*orders = (struct orders){ docket->surveys ? seed : 0, .surveys = true,
				   .is_whole = docket->is_short || !docket->surveys };
	for (unsigned int i = 0; docket->is_short && docket->surveys % 3 != 1 && i < count; i++) {
		unsigned int index = (seed % count + i) % count;

		if (docket->leads[index].has_met)
			continue;
		watch(docket, orders, docket->pairs.at[index].sides[0].spot);
		watch(docket, orders, docket->pairs.at[index].sides[1].spot);
	}
}

/* Of those that have not met, or -1. */
static int least_tried(const struct docket *docket)
{
	int best = -1;

	for (int i = 0; i < (int)docket->pairs.count; i++) {
		if (!docket->leads[i].has_met &&
		    (best < 0 || docket->leads[i].tries < docket->leads[best].tries))
			best = i;
	}
	return best;
}

bool docket_next(const struct docket *docket, struct orders *orders)
{
	const struct effort *effort = effort_of(docket);
	uint64_t seed = random_mix(random_mix(docket->seed) + docket->runs) | 1;
	bool may_hold = docket->is_endless || docket->holds < effort->holds;
	enum urgency urgency = URGENT_NEVER;
	int best = -1;

	if (docket->nr_keys == MAX_RACES)
		return false;
	if (docket->quiet_surveys < effort->quiet_surveys && docket->surveys < effort->surveys)
		urgency = URGENT_SURVEY;
	for (int i = 0; may_hold && i < (int)docket->pairs.count; i++) {
		if (urgency_of(docket, i) < urgency) {
			urgency = urgency_of(docket, i);
			best = i;
		}
	}
	if (urgency == URGENT_NEVER && !docket->is_endless)
		return false;
	if (urgency == URGENT_NEVER && docket->runs % 2)
		best = least_tried(docket);
	if (best < 0)
		order_survey(docket, seed, orders);
	else
		order_hold(docket, best, seed, orders);
	return true;
}

void docket_charge(struct docket *docket, const struct orders *orders, bool was_cut_short)
{
	docket->runs++;
	docket->surveys += orders->surveys;
	docket->quiet_surveys += orders->surveys;
	if (orders->surveys || was_cut_short)
		return;
	docket->holds++;
	for (unsigned int i = 0; i < docket->pairs.count; i++) {
		if (i != orders->pair && goes_along(docket, orders, i) &&
		    is_watched(orders, docket->pairs.at[i].sides[!orders->side].spot))
			docket->leads[i].tries++;
	}
	docket->leads[orders->pair].tries++;
}

bool docket_learn(struct docket *docket, const struct orders *orders, const struct pairs *pairs)
{
	bool is_news = pairs->nr_spots > docket->pairs.nr_spots;

	for (unsigned int i = 0; i < pairs->count; i++) {
		if (i < docket->pairs.count &&
		    pairs->at[i].is_loose == docket->pairs.at[i].is_loose)
			continue;
		docket->leads[i] = (struct pair_lead){ orders->seed, 0, docket->leads[i].has_met };
		docket->quiet_surveys = 0;
		is_news = true;
	}
	pairs_copy(&docket->pairs, pairs);
	return is_news;
}

void docket_close(struct docket *docket, unsigned int one, unsigned int other)
{
	int index = pairs_add(&docket->pairs,
			      &(struct pair){ .sides = { { .spot = one }, { .spot = other } } });

	if (index >= 0)
		docket->leads[index].has_met = true;
}

bool docket_has_met(const struct docket *docket, unsigned int one, unsigned int other)
{
	int index = pairs_find(&docket->pairs, one, other);

	return index >= 0 && docket->leads[index].has_met;
}

bool docket_has_key(const struct docket *docket, uint64_t key)
{
	for (unsigned int i = 0; i < docket->nr_keys; i++) {
		if (docket->keys[i] == key)
			return true;
	}
	return false;
}

unsigned int docket_untried(const struct docket *docket)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < docket->pairs.count; i++)
		count += !docket->leads[i].has_met && !docket->leads[i].tries;
	return count;
}
