// SPDX-License-Identifier: GPL-2.0
#include "search/likeness.h"
#include "search/variants.h"

#define MAX_CHOICES 32 /* of leads, for one stop */
#define MAX_VARIED 8 /* stops that are moved one by one */
#define MAX_AIMED 256
#define MAX_ARRIVALS 64
#define NEAR 2 /* arrivals beyond the saved one */

/* A leg that stops, and where it might do so in this build. */
struct stop {
	unsigned int leg;
	uint32_t clues;
	GArray *choices; /* struct switch_point */
};

static void add_choice(struct stop *stop, struct switch_point point)
{
	array_for_each(const struct switch_point, known, stop->choices) {
		if (known->kind == point.kind && known->pc == point.pc &&
		    known->ordinal == point.ordinal)
			return;
	}
	g_array_append_val(stop->choices, point);
}

static bool is_promising(const struct variants *variants, const struct lead *lead)
{
	return lead->is_site || (!variants->knows_sites && lead->visitors.first);
}

/* Each lead is as close as it is to any of the stop's clues. */
static enum likeness *rate(const struct variants *variants, uint32_t clues)
{
	unsigned int count = variants->leads->count;
	g_autofree enum likeness *own = g_new(enum likeness, count);
	enum likeness *best = g_new(enum likeness, count);

	for (unsigned int i = 0; i < count; i++)
		best[i] = LIKE_NOTHING;
	for (unsigned int clue = 0; clue < variants->clues->count; clue++) {
		if (!(clues >> clue & 1))
			continue;
		likeness_rate(variants->clues, clue, variants->leads, own);
		for (unsigned int i = 0; i < count; i++)
			best[i] = MIN(best[i], own[i]);
	}
	return best;
}

static void add_leads(const struct variants *variants, struct stop *stop, uint64_t hit)
{
	g_autofree enum likeness *ratings = rate(variants, stop->clues);
	const struct leads *leads = variants->leads;

	for (enum likeness wanted = 0; wanted < LIKE_NOTHING; wanted++) {
		for (int is_promised = 1; is_promised >= (wanted >= LIKE_LINE); is_promised--) {
			for (unsigned int i = 0;
			     i < leads->count && stop->choices->len < MAX_CHOICES; i++) {
				if (ratings[i] == wanted &&
				    is_promising(variants, &leads->at[i]) == is_promised)
					add_choice(stop,
						   (struct switch_point){ SWITCH_SITE,
									  leads->at[i].pc, hit });
			}
		}
	}
}

/* A compiler may have peeled or unrolled the loop, and its line may have several leads. */
static void add_arrivals(struct stop *stop, uint64_t hit)
{
	unsigned int count = stop->choices->len;
	struct switch_point point;

	for (unsigned int i = 0; hit > 1 && i < count; i++) {
		point = g_array_index(stop->choices, struct switch_point, i);
		point.ordinal = 1;
		add_choice(stop, point);
	}
	if (!count || hit == 1)
		return;
	point = g_array_index(stop->choices, struct switch_point, 0);
	for (uint64_t i = 0; i < MAX_ARRIVALS && i < plus(hit, NEAR); i++) {
		point.ordinal = plus(hit, NEAR) - i;
		add_choice(stop, point);
	}
}

/* In the C library a thread is stopped behind a call that has woken another, or in front of its exit. */
static void add_calls(struct stop *stop, uint64_t hit)
{
	add_choice(stop, (struct switch_point){ SWITCH_WAKE, 0, hit });
	add_choice(stop, (struct switch_point){ SWITCH_EXIT_GROUP, 0, 1 });
	for (uint64_t ordinal = 1; ordinal <= 1 + NEAR; ordinal++)
		add_choice(stop, (struct switch_point){ SWITCH_WAKE, 0, ordinal });
}

static struct stop stop_of(const struct variants *variants, unsigned int index)
{
	const struct leg *leg = &g_array_index(variants->route, struct leg, index);
	struct stop stop = { index, .choices = array_new(struct switch_point) };

	for (unsigned int i = 0; i < variants->clues->count; i++)
		stop.clues |= (uint32_t)clue_ends_turn(&variants->clues->at[i], index + 1) << i;
	if (leg->location && strstr(leg->location, ".so"))
		add_calls(&stop, leg->hit);
	add_leads(variants, &stop, leg->hit);
	add_arrivals(&stop, leg->hit);
	if (!stop.choices->len)
		add_calls(&stop, leg->hit);
	return stop;
}

static void free_stop(void *stop)
{
	g_array_unref(((struct stop *)stop)->choices);
}

/* The others stay at their best choice, but @with_alike those at the same place move too. */
static bool try_choice(const struct variants *variants, const GArray *stops,
		       const struct stop *moved, unsigned int choice, bool with_alike)
{
	g_autofree struct switch_point *aims = g_new0(struct switch_point, variants->route->len);

	array_for_each(const struct stop, stop, stops) {
		bool moves = stop == moved || (with_alike && stop->clues == moved->clues);

		aims[stop->leg] = g_array_index(stop->choices, struct switch_point,
						moves && choice < stop->choices->len ? choice : 0);
	}
	return variants->run(variants->context, &(struct tour){ variants->route, .aims = aims });
}

/* How many stops are at the same place. 0 unless it is the first of them. */
static unsigned int count_alike(const GArray *stops, const struct stop *own)
{
	unsigned int count = 0;

	array_for_each(const struct stop, stop, stops) {
		if (stop->clues == own->clues && stop < own)
			return 0;
		count += stop->clues == own->clues;
	}
	return count;
}

static bool try_stop(const struct variants *variants, const GArray *stops, unsigned int index)
{
	const struct stop *stop = &g_array_index(stops, struct stop, index);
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
	g_autoptr(GArray) stops = array_new(struct stop);

	g_array_set_clear_func(stops, free_stop);
	for (unsigned int i = 0; i < variants->route->len && stops->len < MAX_AIMED; i++) {
		if (g_array_index(variants->route, struct leg, i).end == LEG_STOPS)
			g_array_append_vals(stops, (struct stop[]){ stop_of(variants, i) }, 1);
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
	struct stop all = { .clues = UINT32_MAX, .choices = array_new(struct switch_point) };
	g_autoptr(GArray) choices = all.choices;

	add_leads(variants, &all, 1);
	array_for_each(const struct switch_point, point, choices) {
		for (int is_backwards = 0; is_backwards < 2; is_backwards++) {
			if (!variants->run(variants->context,
					   &(struct tour){ .ambush = *point,
							   .is_backwards = is_backwards }))
				return false;
		}
	}
	return true;
}

bool variants_try(const struct variants *variants)
{
	return try_route(variants) && try_ambushes(variants);
}
