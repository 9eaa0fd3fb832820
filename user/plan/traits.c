// SPDX-License-Identifier: GPL-2.0
#include "base/random.h"
#include "plan/traits.h"

static uint64_t join(uint64_t one, uint64_t other)
{
	return random_mix(one) + other;
}

static bool is_access(const struct deed *deed)
{
	return deed->kind == DEED_READ || deed->kind == DEED_WRITE;
}

static unsigned int count_arrival(GHashTable *counts, const struct deed *deed)
{
	void *key = GSIZE_TO_POINTER(deed->what * MAX_ACTORS + deed->thread);
	unsigned int count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1;

	g_hash_table_insert(counts, key, GUINT_TO_POINTER(count));
	return count;
}

static void link_back(struct reading *reading, const struct story *story)
{
	g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
	uint64_t sites[MAX_ACTORS] = { 0 };

	for (unsigned int i = 0; i < story->count; i++) {
		const struct deed *deed = &story->at[i];
		struct cue *cue = &reading->cues[i];

		if (deed->kind == DEED_ARRIVE)
			sites[deed->thread] = random_mix(deed->what);
		*cue = (struct cue){ .deed = *deed, .site = sites[deed->thread] };
		if (deed->kind <= DEED_ARRIVE_INSIDE)
			cue->arrival = count_arrival(counts, deed);
		if (deed->kind >= DEED_READ && deed->kind <= DEED_UNLOCK)
			reading->nr_variables = MAX(reading->nr_variables, deed->what + 1);
		reading->nr_actors = MAX(reading->nr_actors, deed->thread + 1U);
		if (deed->kind == DEED_SPAWN)
			reading->nr_actors = MAX(reading->nr_actors, deed->what + 1);
	}
}

static void link_forward(struct reading *reading)
{
	memset(reading->first, UINT8_MAX, sizeof(reading->first));
	for (unsigned int i = reading->count; i--;) {
		struct cue *cue = &reading->cues[i];

		cue->next = reading->first[cue->deed.thread];
		reading->first[cue->deed.thread] = i;
		if (cue->next != NO_DEED)
			cue->sight.sequel = reading->cues[cue->next].deed.kind == DEED_ARRIVE ?
						    reading->cues[cue->next].site :
						    reading->cues[cue->next].sight.sequel;
		if (is_access(&cue->deed))
			cue->site_ahead = cue->site;
		else if (cue->next != NO_DEED)
			cue->site_ahead = reading->cues[cue->next].site_ahead;
	}
}

static void read_as_told(struct reading *reading)
{
	g_autoptr(GHashTable) sites = g_hash_table_new(g_int64_hash, g_int64_equal);

	reading->is_true = true;
	reading_begin(reading, USE_MADE);
	for (struct cue *cue = reading->cues; cue < reading->cues + reading->count; cue++) {
		reading_step(reading, cue->deed.thread);
		if (cue->deed.kind <= DEED_ARRIVE_INSIDE &&
		    g_hash_table_add(sites, &cue->deed.what))
			novelty_reach(reading->novelty, random_mix(cue->deed.what));
	}
	reading_end(reading, false);
	reading->is_true = false;
}

struct reading *reading_new(const struct story *story, struct novelty *novelty, struct forks *forks)
{
	struct reading *reading = g_new0(struct reading, 1);

	reading->cues = g_new(struct cue, story->count);
	reading->count = story->count;
	link_back(reading, story);
	link_forward(reading);
	reading->variables = g_new0(struct variable_state, reading->nr_variables + 1);
	reading->novelty = novelty;
	reading->forks = forks;
	read_as_told(reading);
	return reading;
}

void reading_free(struct reading *reading)
{
	g_free(reading->variables);
	g_free(reading->cues);
	g_free(reading);
}

unsigned int traits_weigh(const struct novelty *novelty, uint64_t pc)
{
	return novelty_weigh(novelty, random_mix(pc));
}

unsigned int reading_rarity(const struct reading *reading)
{
	unsigned int most = 1;

	for (const struct cue *cue = reading->cues; cue < reading->cues + reading->count; cue++) {
		if (cue->deed.kind == DEED_ARRIVE)
			most = MAX(most, traits_weigh(reading->novelty, cue->deed.what));
	}
	return most;
}

void reading_begin(struct reading *reading, unsigned int use)
{
	reading->appraisal = novelty_begin(reading->novelty, use);
	reading->preemptions = 0;
	memset(reading->variables, 0, reading->nr_variables * sizeof(*reading->variables));
	for (unsigned int i = 0; i < reading->nr_actors; i++)
		reading->actors[i] = (struct actor_state){ reading->first[i], .trust = FULL_TRUST };
}

static uint64_t site_ahead_of(const struct reading *reading, unsigned int thread)
{
	unsigned int next = reading->actors[thread].next;

	return next == NO_DEED ? 0 : reading->cues[next].site_ahead;
}

static void meet(struct reading *reading, const struct cue *cue, enum trait_kind kind,
		 uint64_t trait)
{
	const struct variable_state *variable = &reading->variables[cue->deed.what];
	unsigned int trust = reading->actors[cue->deed.thread].trust;

	if (variable->thread)
		trust = MIN(trust, variable->trust);
	novelty_meet(reading->novelty, &reading->appraisal, kind, trait, trust,
		     novelty_weigh(reading->novelty, cue->site));
}

static void observe(struct reading *reading, const struct cue *cue)
{
	const struct variable_state *variable = &reading->variables[cue->deed.what];
	unsigned int thread = cue->deed.thread;
	struct actor_state *actor = &reading->actors[thread];
	bool is_foreign = variable->thread && variable->thread != thread;
	uint64_t source = join(cue->site, variable->site + is_foreign);

	meet(reading, cue, TRAIT_SOURCE, source);
	meet(reading, cue, TRAIT_PAIR, join(actor->source, source));
	meet(reading, cue, TRAIT_VALUE, join(cue->site, variable->value));
	if (is_foreign) {
		meet(reading, cue, TRAIT_WINDOW,
		     join(source, site_ahead_of(reading, variable->thread)));
		meet(reading, cue, TRAIT_RELAY, join(source, variable->cause));
		meet(reading, cue, TRAIT_THREADS,
		     join(source, thread * MAX_ACTORS + variable->thread));
	}
	actor->source = source;
	actor->history = join(actor->history, source);
}

static void follow_path(struct reading *reading, struct cue *cue)
{
	const struct variable_state *variable = &reading->variables[cue->deed.what];
	struct sight sight = { cue->site, variable->site, variable->value, cue->sight.sequel };
	struct actor_state *actor = &reading->actors[cue->deed.thread];

	if (reading->is_true) {
		cue->sight = sight;
		forks_learn(reading->forks, &sight);
	} else if (sight.store != cue->sight.store || sight.value != cue->sight.value) {
		actor->trust = actor->trust * forks_percent(reading->forks, &sight) / 100;
	}
}

void reading_step(struct reading *reading, unsigned int thread)
{
	struct actor_state *actor = &reading->actors[thread];
	struct cue *cue = &reading->cues[actor->next];
	struct variable_state *variable;
	unsigned int trust = actor->trust;
	uint64_t cause = actor->source;

	actor->next = cue->next;
	actor->is_under_way &= cue->deed.kind != DEED_WAIT && cue->deed.kind != DEED_YIELD;
	if (!is_access(&cue->deed))
		return;
	reading->preemptions += actor->is_under_way && reading->latest != thread;
	reading->latest = thread;
	actor->is_under_way = true;
	observe(reading, cue);
	follow_path(reading, cue);
	variable = &reading->variables[cue->deed.what];
	if (cue->deed.kind == DEED_WRITE)
		*variable = (struct variable_state){ cue->site, variable->value + cue->site, cause,
						     thread, trust };
}

struct appraisal reading_end(struct reading *reading, bool is_deadlock)
{
	uint64_t places = 0, histories = 0;
	unsigned int trust = FULL_TRUST;

	for (unsigned int thread = 1; thread < reading->nr_actors; thread++) {
		const struct actor_state *actor = &reading->actors[thread];

		novelty_meet(reading->novelty, &reading->appraisal, TRAIT_HISTORY, actor->history,
			     actor->trust, USUAL_WEIGHT);
		histories += random_mix(actor->history);
		trust = MIN(trust, actor->trust);
		if (actor->next != NO_DEED && reading->cues[actor->next].deed.kind == DEED_LOCK)
			places |= 1ULL << reading->cues[actor->next].site % 64;
	}
	if (reading->preemptions <= TRAIT_OF_TWO - TRAIT_OF_NONE)
		novelty_meet(reading->novelty, &reading->appraisal,
			     TRAIT_OF_NONE + reading->preemptions, histories, trust, USUAL_WEIGHT);
	if (is_deadlock)
		novelty_meet(reading->novelty, &reading->appraisal, TRAIT_DEADLOCK, places,
			     FULL_TRUST, USUAL_WEIGHT);
	reading->appraisal.trust = trust;
	return reading->appraisal;
}
