/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How new a run is to a search. A run has *traits*, such as "this load saw that store". Each is a hash,
 * and all that is kept is how often runs have had it.
 */
#ifndef IBUDGET_PLAN_NOVELTY_H
#define IBUDGET_PLAN_NOVELTY_H

#include "base/util.h"

#define TRAIT_SLOTS (1U << 14)

enum trait_kind {
	/* Of one access. What it has seen is the site of the store that came last before. */
	TRAIT_SOURCE, /* what it has seen */
	TRAIT_PAIR, /* what it has seen, and what the thread's access before has */
	TRAIT_WINDOW, /* what it has seen, and where the thread of that store is now */
	TRAIT_RELAY, /* what it has seen, and what the thread of that store had just seen itself */
	TRAIT_VALUE, /* how many stores of each site have come before */
	TRAIT_THREADS, /* whose access it is, and whose store */
	/* Of a whole run. */
	TRAIT_HISTORY, /* all that one thread has seen */
	TRAIT_DEADLOCK,
	/* All that all threads have seen, in a run with so many preemptions. Most bugs need few. */
	TRAIT_OF_NONE,
	TRAIT_OF_ONE,
	TRAIT_OF_TWO,
	NR_TRAIT_KINDS,
};

/* Start with it zeroed. */
struct novelty {
	uint8_t uses[NR_TRAIT_KINDS][TRAIT_SLOTS];
	uint32_t stamps[NR_TRAIT_KINDS][TRAIT_SLOTS]; /* of the latest appraisal to have met each */
	uint8_t runs[TRAIT_SLOTS]; /* that have come to a site, by its hash */
	uint32_t stamp;
	unsigned int nr_used[NR_TRAIT_KINDS];
};

/* Of one run's traits. */
struct appraisal {
	unsigned int
		use; /* what is added to the uses of each: 0 for a run that may never be made */
	unsigned int trust; /* that all threads keep to the story */
	uint64_t worth[NR_TRAIT_KINDS];
	unsigned int news[NR_TRAIT_KINDS]; /* how many no run has had yet */
};

#define FULL_TRUST 256 /* that a run will have a trait */
#define USUAL_WEIGHT 256
#define USE_PLANNED 1
#define USE_MADE 3
#define WORTH_OF_A_NEW_TRAIT (1U << 16)

struct appraisal novelty_begin(struct novelty *novelty, unsigned int use);
void novelty_meet(struct novelty *novelty, struct appraisal *appraisal, enum trait_kind kind,
		  uint64_t trait, unsigned int trust, unsigned int weight);
/* A run has come to a site. Say so once for each. */
void novelty_reach(struct novelty *novelty, uint64_t site);
/* For a trait at @site. Code that runs seldom get to has the most left to show. */
unsigned int novelty_weigh(const struct novelty *novelty, uint64_t site);
/* The index of the run that is likeliest to show a bug that the earlier ones have not. */
size_t novelty_choose(const struct novelty *novelty, const struct appraisal *appraisals,
		      size_t count);

#endif
