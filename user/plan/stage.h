/* SPDX-License-Identifier: GPL-2.0 */
/* The sites that one run watches. A *post* is the index of one. */
#ifndef IBUDGET_PLAN_STAGE_H
#define IBUDGET_PLAN_STAGE_H

#include "race/sites.h"
#include "race/story.h"

#define MAX_POSTS 64
#define NO_POST (-1)

struct stage {
	unsigned int count;
	struct race_site posts[MAX_POSTS];
	unsigned int weights[MAX_POSTS]; /* how much each deserves a plan's attention */
	/* How often each thread came to each in an earlier run, and the most of those; or 0. */
	uint16_t visits[MAX_ACTORS][MAX_POSTS];
	uint16_t most_visits[MAX_POSTS];
};

#define NO_PASSAGE UINT16_MAX

struct passage {
	uint16_t thread;
	uint16_t next; /* of that thread */
	int8_t post;
};

/* The order in which the threads of an earlier run passed the posts. */
struct precedent {
	unsigned int count;
	unsigned int most_hits; /* of one thread at one post */
	uint16_t first[MAX_ACTORS];
	struct passage at[MAX_DEEDS];
};

struct casting {
	unsigned int wanted;
	bool is_short; /* the run */
	bool goes_inside; /* inner sites may be chosen */
};

/* Those that look most like a race are the likeliest. */
void stage_choose(struct stage *stage, const struct race_sites *sites, struct casting casting,
		  uint64_t *random);
/* An index into @weights, which are not all 0. */
unsigned int choose_by_weight(const unsigned int *weights, unsigned int count, uint64_t *random);
void stage_count_visits(struct stage *stage, const struct story *story);
/* NO_POST if @pc is not watched. */
int stage_post(const struct stage *stage, uint64_t pc);

#endif
