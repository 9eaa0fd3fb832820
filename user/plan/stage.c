// SPDX-License-Identifier: GPL-2.0
#include "base/random.h"
#include "plan/stage.h"

#define WEIGHT_OF_BARE 4

int stage_post(const struct stage *stage, uint64_t pc)
{
	for (unsigned int i = 0; i < stage->count; i++) {
		if (stage->posts[i].pc == pc)
			return (int)i;
	}
	return NO_POST;
}

/*
 * A long run is dear and watches few sites, of the hundreds at which a real program hands buffers
 * from thread to thread. With an equal share for each rank, the few of a high one are soon tried.
 */
static uint64_t weigh(const struct race_sites *sites, struct casting casting, unsigned int *weights)
{
	unsigned int counts[NR_RANKS] = { 0 };
	uint64_t total = 0;

	for (unsigned int i = 0; i < sites->count; i++)
		counts[sites->at[i].rank] += !sites->at[i].is_inner;
	for (unsigned int i = 0; i < sites->count; i++) {
		unsigned int rank = sites->at[i].rank;

		if (sites->at[i].is_inner && !casting.goes_inside)
			weights[i] = 0;
		else if (casting.is_short)
			weights[i] = rank ? WEIGHT_OF_BARE : 1;
		else
			weights[i] = MAX_SITES / MAX(counts[rank], 1);
		total += weights[i];
	}
	return total;
}

unsigned int choose_by_weight(const unsigned int *weights, unsigned int count, uint64_t *random)
{
	uint64_t total = 0, place;
	unsigned int index = 0;

	for (unsigned int i = 0; i < count; i++)
		total += weights[i];
	for (place = random_below(random, total); place >= weights[index]; index++)
		place -= weights[index];
	return index;
}

void stage_choose(struct stage *stage, const struct race_sites *sites, struct casting casting,
		  uint64_t *random)
{
	unsigned int *weights = g_new0(unsigned int, sites->count + 1);
	uint64_t total = weigh(sites, casting, weights);

	memset(stage, 0, sizeof(*stage));
	while (total && stage->count < casting.wanted) {
		unsigned int i = choose_by_weight(weights, sites->count, random);

		stage->weights[stage->count] = 1;
		stage->posts[stage->count++] = sites->at[i];
		total -= weights[i];
		weights[i] = 0;
	}
	g_free(weights);
}

void stage_count_visits(struct stage *stage, const struct story *story)
{
	for (const struct deed *deed = story->at; deed < story->at + story->count; deed++) {
		int post =
			deed->kind <= DEED_ARRIVE_INSIDE ? stage_post(stage, deed->what) : NO_POST;

		if (post == NO_POST)
			continue;
		stage->visits[deed->thread][post]++;
		stage->most_visits[post] =
			MAX(stage->most_visits[post], stage->visits[deed->thread][post]);
	}
}
