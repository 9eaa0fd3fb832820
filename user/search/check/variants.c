// SPDX-License-Identifier: GPL-2.0
#include "search/check/likeness.h"
#include "search/check/variants.h"

#define MAX_CHOICES 32 /* of leads, for one stop */
#define MAX_COPIES 128
#define MAX_VARIED 8 /* stops that are moved one by one */
#define MAX_AIMED 256
#define MAX_ARRIVALS 64
#define NEAR 2 /* arrivals beyond the saved one */

/* A leg that stops, and where it might do so in this build. */
struct halt {
	unsigned int leg;
	uint32_t clues;
	GArray *choices; /* struct switch_point */
};

static void add_choice(struct halt *stop, struct switch_point point)
{
	array_for_each(const struct switch_point, known, stop->choices) {
		if (known->kind == point.kind && known->pc == point.pc &&
		    known->ordinal == point.ordinal)
			return;
	}
	g_array_append_val(stop->choices, point);
}

static void add_site(struct halt *stop, uint64_t pc, uint64_t hit)
{
	if (pc)
		add_choice(stop, (struct switch_point){ SWITCH_SITE, pc, hit });
}

/* A site first. But which accesses conflict depends on the order, so any that has run may matter. */
static int promise_of(const struct lead *lead)
{
	return lead->is_site ? 2 : !!lead->visitors.first;
}

static void add_leads(const struct leads *leads, const enum likeness *ratings, struct halt *stop,
		      uint64_t hit)
{
	for (enum likeness wanted = 0; wanted < LIKE_NOTHING; wanted++) {
		for (int promise = 2; promise >= (wanted >= LIKE_LINE); promise--) {
			for (unsigned int i = 0; i < leads->count; i++) {
				if (ratings[i] == wanted && promise_of(&leads->at[i]) == promise &&
				    stop->choices->len < MAX_CHOICES)
					add_site(stop, leads->at[i].pc, hit);
			}
		}
	}
}

/* Has the line no lead, or one that calls what may have been inlined when the failure was saved? */
static bool may_be_elsewhere(const struct leads *leads, const enum likeness *ratings)
{
	bool has_line = false;

	for (unsigned int i = 0; i < leads->count; i++) {
		const struct sketch *sketch = &leads->at[i].sketch;

		if (ratings[i] <= LIKE_LINE && sketch->use == USAGE_CALL &&
		    !sketch_synchronises(sketch))
			return true;
		has_line |= ratings[i] <= LIKE_LINE;
	}
	return !has_line;
}

static void add_sites(const struct race_sites *sites, struct halt *stop, uint64_t hit)
{
	unsigned int most = stop->choices->len + MAX_CHOICES;

	for (unsigned int rank = NR_RANKS; rank--;) {
		for (unsigned int i = 0; i < sites->count && stop->choices->len < most; i++) {
			if (sites->at[i].rank == rank)
				add_site(stop, sites->at[i].pc, hit);
		}
	}
}

/* A loop that is unrolled has a copy of the line for each of several laps. */
static void add_copies(const struct leads *leads, const enum likeness *ratings, struct halt *stop,
		       uint64_t hit)
{
	enum likeness best = LIKE_NOTHING;
	unsigned int copies = 0, left = MAX_COPIES;

	for (unsigned int i = 0; i < leads->count; i++) {
		copies = ratings[i] < best ? 1 : copies + (ratings[i] == best);
		best = MIN(best, ratings[i]);
	}
	for (unsigned int i = 0; best < LIKE_NOTHING && i < leads->count && left; i++) {
		uint64_t round = (hit - 1) / MAX(copies, 1) + 1;

		if (ratings[i] != best)
			continue;
		left--;
		add_site(stop, leads->at[i].pc, round);
		/* Its first laps may have been peeled off. */
		if (round > 1)
			add_site(stop, leads->at[i].pc, round - 1);
	}
}

static void add_arrivals(struct halt *stop, unsigned int count, uint64_t hit)
{
	for (unsigned int i = 0; i < count; i++)
		add_site(stop, g_array_index(stop->choices, struct switch_point, i).pc, 1);
	for (uint64_t i = 0; count && i < MAX_ARRIVALS && i < plus(hit, NEAR); i++)
		add_site(stop, g_array_index(stop->choices, struct switch_point, 0).pc,
			 plus(hit, NEAR) - i);
}

/* In the C library a thread is stopped behind a call that has woken another, or in front of its exit. */
static void add_calls(struct halt *stop, uint64_t hit)
{
	add_choice(stop, (struct switch_point){ SWITCH_WAKE, 0, hit });
	add_choice(stop, (struct switch_point){ SWITCH_EXIT_GROUP, 0, 1 });
	for (uint64_t ordinal = 1; ordinal <= 1 + NEAR; ordinal++)
		add_choice(stop, (struct switch_point){ SWITCH_WAKE, 0, ordinal });
}

static struct halt stop_of(const struct variants *variants, unsigned int index)
{
	const struct leg *leg = &g_array_index(variants->route, struct leg, index);
	struct halt stop = { index, .choices = array_new(struct switch_point) };
	enum likeness ratings[MAX_LEADS];

	for (unsigned int i = 0; i < variants->clues->count; i++)
		stop.clues |= (uint32_t)clue_ends_turn(&variants->clues->at[i], index + 1) << i;
	if (leg->location && strstr(leg->location, ".so"))
		add_calls(&stop, leg->hit);
	likeness_rate(variants->clues, stop.clues, variants->leads, ratings);
	add_leads(variants->leads, ratings, &stop, leg->hit);
	if (leg->hit > 1) {
		unsigned int count = stop.choices->len;

		add_copies(variants->leads, ratings, &stop, leg->hit);
		add_arrivals(&stop, count, leg->hit);
	}
	if (!stop.choices->len)
		add_calls(&stop, leg->hit);
	if (stop.clues && may_be_elsewhere(variants->leads, ratings))
		add_sites(variants->sites, &stop, leg->hit);
	return stop;
}

static void free_stop(void *stop)
{
	g_array_unref(((struct halt *)stop)->choices);
}

/* The others stay at their best choice, but @with_alike those at the same place move too. */
static bool try_choice(const struct variants *variants, const GArray *stops,
		       const struct halt *moved, unsigned int choice, bool with_alike)
{
	g_autofree struct switch_point *aims =
		g_new0(struct switch_point, variants->route->len + 1);

	array_for_each(const struct halt, stop, stops) {
		bool moves = stop == moved || (with_alike && stop->clues == moved->clues);

		aims[stop->leg] = g_array_index(stop->choices, struct switch_point,
						moves && choice < stop->choices->len ? choice : 0);
	}
	return variants->run(variants->context, &(struct tour){ variants->route, .aims = aims });
}

/* How many stops are at the same place. 0 unless it is the first of them. */
static unsigned int count_alike(const GArray *stops, const struct halt *own)
{
	unsigned int count = 0;

	array_for_each(const struct halt, stop, stops) {
		if (stop->clues == own->clues && stop < own)
			return 0;
		count += stop->clues == own->clues;
	}
	return count;
}

static bool try_stop(const struct variants *variants, const GArray *stops, unsigned int index)
{
	const struct halt *stop = &g_array_index(stops, struct halt, index);
	unsigned int alike = count_alike(stops, stop);

	for (unsigned int choice = !!index; choice < stop->choices->len; choice++) {
		if (alike && !try_choice(variants, stops, stop, choice, true))
			return false;
		if (choice && alike != 1 && index < MAX_VARIED &&
		    !try_choice(variants, stops, stop, choice, false))
			return false;
	}
	return true;
}

static bool try_route(const struct variants *variants)
{
	g_autoptr(GArray) stops = array_new(struct halt);

	g_array_set_clear_func(stops, free_stop);
	for (unsigned int i = 0; i < variants->route->len && stops->len < MAX_AIMED; i++) {
		if (g_array_index(variants->route, struct leg, i).end == LEG_STOPS)
			g_array_append_vals(stops, (struct halt[]){ stop_of(variants, i) }, 1);
	}
	for (unsigned int i = 0; i < stops->len; i++) {
		if (!try_stop(variants, stops, i))
			return false;
	}
	return true;
}

/* The threads may have other numbers by now. */
static bool try_ambushes(const struct variants *variants)
{
	struct halt all = { .choices = array_new(struct switch_point) };
	g_autoptr(GArray) choices = all.choices;
	enum likeness ratings[MAX_LEADS];

	likeness_rate(variants->clues, UINT32_MAX, variants->leads, ratings);
	add_leads(variants->leads, ratings, &all, 1);
	for (unsigned int i = 0; i < 2 * choices->len; i++) {
		struct tour tour = { .ambush = g_array_index(choices, struct switch_point, i / 2),
				     .is_backwards = i % 2 };

		if (!variants->run(variants->context, &tour))
			return false;
	}
	return true;
}

bool variants_try(const struct variants *variants)
{
	return try_route(variants) && try_ambushes(variants);
}
