// SPDX-License-Identifier: GPL-2.0
#include "base/random.h"
#include "plan/novelty.h"

#define MOST_USES 16
#define MOST_RUNS 127
#define RUNS_OF_THE_USUAL 4

/* How likely it is that a bug hangs on a trait of each kind. */
static const unsigned int odds_of[NR_TRAIT_KINDS] = {
	[TRAIT_SOURCE] = 16, [TRAIT_PAIR] = 16,	  [TRAIT_WINDOW] = 16,	[TRAIT_RELAY] = 12,
	[TRAIT_VALUE] = 8,   [TRAIT_THREADS] = 4, [TRAIT_HISTORY] = 12, [TRAIT_DEADLOCK] = 64,
	[TRAIT_OF_NONE] = 2, [TRAIT_OF_ONE] = 4,  [TRAIT_OF_TWO] = 2,
};

struct appraisal novelty_begin(struct novelty *novelty, unsigned int use)
{
	novelty->stamp++;
	return (struct appraisal){ .use = use };
}

void novelty_meet(struct novelty *novelty, struct appraisal *appraisal, enum trait_kind kind,
		  uint64_t trait, unsigned int trust, unsigned int weight)
{
	size_t slot = random_mix(trait) % TRAIT_SLOTS;
	uint8_t *uses = &novelty->uses[kind][slot];

	if (novelty->stamps[kind][slot] == novelty->stamp)
		return;
	novelty->stamps[kind][slot] = novelty->stamp;
	appraisal->worth[kind] +=
		(WORTH_OF_A_NEW_TRAIT >> *uses) * weight / USUAL_WEIGHT * trust / FULL_TRUST;
	appraisal->news[kind] += *uses < USE_MADE;
	/* What the run is unlikely to have must stay worth a better try, but not for ever. */
	if (!appraisal->use || random_mix(trait + novelty->stamp) % FULL_TRUST >= trust)
		return;
	novelty->nr_used[kind] += !*uses;
	*uses = MIN(*uses + appraisal->use, MOST_USES);
}

void novelty_reach(struct novelty *novelty, uint64_t site)
{
	uint8_t *runs = &novelty->runs[site % TRAIT_SLOTS];

	*runs += *runs < MOST_RUNS;
}

unsigned int novelty_weigh(const struct novelty *novelty, uint64_t site)
{
	return USUAL_WEIGHT * RUNS_OF_THE_USUAL / (1 + novelty->runs[site % TRAIT_SLOTS]);
}

/* The odds of a kind are shared among all its traits: those that are known, and those in sight. */
size_t novelty_choose(const struct novelty *novelty, const struct appraisal *appraisals,
		      size_t count)
{
	uint64_t in_sight[NR_TRAIT_KINDS] = { 0 }, most = 0;
	size_t best = 0;

	for (size_t i = 0; i < count; i++) {
		for (int kind = 0; kind < NR_TRAIT_KINDS; kind++)
			in_sight[kind] = MAX(in_sight[kind],
					     appraisals[i].worth[kind] / WORTH_OF_A_NEW_TRAIT);
	}
	for (size_t i = 0; i < count; i++) {
		uint64_t score = 0;

		for (int kind = 0; kind < NR_TRAIT_KINDS; kind++)
			score += appraisals[i].worth[kind] * odds_of[kind] * TRAIT_SLOTS /
				 (1 + novelty->nr_used[kind] + in_sight[kind]);
		if (score > most) {
			most = score;
			best = i;
		}
	}
	return best;
}
