/* SPDX-License-Identifier: GPL-2.0 */
/* The traits that a story has, with its deeds in one order or another. */
#ifndef IBUDGET_PLAN_TRAITS_H
#define IBUDGET_PLAN_TRAITS_H

#include "race/story.h"
#include "plan/forks.h"
#include "plan/novelty.h"

#define NO_DEED UINT16_MAX

/* A deed, with what each order needs to know of it. */
struct cue {
	struct deed deed;
	uint64_t site; /* a hash of the one that its thread has last arrived at */
	uint64_t site_ahead; /* that of its thread's next access from here on, or 0 */
	struct sight sight; /* of an access, in the story itself */
	uint16_t next; /* of its thread */
	uint16_t arrival; /* the how-manieth it is, of its thread's at the site */
};

struct variable_state {
	uint64_t site, value;
	uint64_t cause; /* what the thread had seen last when it stored */
	uint16_t thread, trust;
};

struct actor_state {
	uint16_t next;
	uint16_t trust; /* that it is still on the path that it had in the story */
	uint64_t source, history;
	bool is_under_way; /* it has made an access, and not waited since */
};

/* A story, and how far one order of it has come. */
struct reading {
	struct cue *cues;
	unsigned int count, nr_actors, nr_variables; /* the first thread is number 1 */
	uint16_t first[MAX_ACTORS];

	struct actor_state actors[MAX_ACTORS];
	struct variable_state *variables;
	struct forks *forks;
	unsigned int latest; /* the thread of the latest access */
	unsigned int preemptions;
	bool is_true; /* the order is the story's own */
	struct novelty *novelty;
	struct appraisal appraisal;
};

/* Adds what the story shows to @novelty and @forks, which must outlast it. */
struct reading *reading_new(const struct story *story, struct novelty *novelty,
			    struct forks *forks);
void reading_free(struct reading *reading);
/* The weight of its rarest site. */
unsigned int reading_rarity(const struct reading *reading);
/* The weight of the site at @pc. */
unsigned int traits_weigh(const struct novelty *novelty, uint64_t pc);

/* Begins an order. @use is as in an appraisal. */
void reading_begin(struct reading *reading, unsigned int use);
/* Does the thread's next deed. */
void reading_step(struct reading *reading, unsigned int thread);
struct appraisal reading_end(struct reading *reading, bool is_deadlock);

#endif
