// SPDX-License-Identifier: GPL-2.0
#include "base/random.h"
#include "plan/audition.h"
#include "plan/rehearsal.h"

#define MAX_CANDIDATES 256
#define THREADS_PER_DEED 16 /* looking at so many takes as long */
#define CANDIDATES_PER_RECALL 16

struct audition {
	struct rehearsal *rehearsals[MAX_READINGS];
	unsigned int nr_rehearsals;
	size_t count;
	struct candidate candidates[MAX_CANDIDATES];
	struct appraisal appraisals[MAX_CANDIDATES];
	struct rehearsal *origin[MAX_CANDIDATES]; /* of each precedent */
	struct rehearsal *basis[MAX_CANDIDATES]; /* of each appraisal */
	bool is_recalled[MAX_CANDIDATES];
};

static uint64_t cost_of(const struct reading *reading)
{
	return reading->count + reading->count * reading->nr_actors / THREADS_PER_DEED;
}

static void add_candidate(struct audition *a, struct rehearsal *rehearsal, uint64_t *random)
{
	struct candidate *candidate = &a->candidates[a->count];

	candidate->kind = plan_any_kind(PORTFOLIO_REHEARSED, random);
	candidate->precedent = rehearsal_precedent(rehearsal);
	candidate->seed = random_next(random);
	a->origin[a->count] = rehearsal;
	a->basis[a->count] = rehearsal;
	a->appraisals[a->count++] = rehearse(rehearsal, candidate, 0);
}

/* A plan may seem new only because it was tried on a story that it would not lead to. */
static void recall(struct audition *a, size_t index)
{
	a->is_recalled[index] = true;
	for (unsigned int i = 0; i < a->nr_rehearsals && a->appraisals[index].trust < FULL_TRUST;
	     i++) {
		struct appraisal appraisal = rehearse(a->rehearsals[i], &a->candidates[index], 0);

		if (appraisal.trust > a->appraisals[index].trust) {
			a->appraisals[index] = appraisal;
			a->basis[index] = a->rehearsals[i];
		}
	}
}

static size_t choose(struct audition *a, const struct novelty *novelty)
{
	size_t best = novelty_choose(novelty, a->appraisals, a->count);

	for (size_t left = a->count / CANDIDATES_PER_RECALL; left && !a->is_recalled[best];
	     left--) {
		recall(a, best);
		best = novelty_choose(novelty, a->appraisals, a->count);
	}
	return best;
}

void audition(struct plan *plan, struct reading *const *readings, unsigned int count,
	      uint64_t effort, unsigned int use, uint64_t *random)
{
	struct audition *a = g_new0(struct audition, 1);
	unsigned int rarities[MAX_READINGS];
	size_t best;

	for (unsigned int i = 0; i < plan->stage.count; i++)
		plan->stage.weights[i] *=
			traits_weigh(readings[0]->novelty, plan->stage.posts[i].pc);
	for (unsigned int i = 0; i < count; i++)
		rarities[i] = reading_rarity(readings[i]);
	for (; a->nr_rehearsals < count; a->nr_rehearsals++)
		a->rehearsals[a->nr_rehearsals] =
			rehearsal_new(readings[a->nr_rehearsals], &plan->stage);
	do {
		unsigned int i = choose_by_weight(rarities, count, random);

		add_candidate(a, a->rehearsals[i], random);
		effort = less(effort, cost_of(readings[i]));
	} while (effort && a->count < MAX_CANDIDATES);
	best = choose(a, readings[0]->novelty);
	rehearse(a->basis[best], &a->candidates[best], use);
	plan->kind = a->candidates[best].kind;
	plan->precedent = *rehearsal_precedent(a->origin[best]);
	plan->seed = a->candidates[best].seed;
	plan->holds_exit = true;
	for (unsigned int i = 0; i < count; i++)
		rehearsal_free(a->rehearsals[i]);
	g_free(a);
}
