// SPDX-License-Identifier: GPL-2.0
#include "search/explain/window.h"

#define FIRST_REACH 300
#define REACH_FACTOR 10
#define FARTHEST 32768 /* from the pivot */
#define WHOLLY_TRIED 16 /* a window of up to this many instructions is */
#define SPOT_CHECKS 3 /* within a longer one */
#define MAX_TRIES 96
/* Of the time. The rest is for describing the window and the accesses. */
#define SHARE_OF_TRIES 0.7

/* One direction from the pivot, in distances. */
struct flank {
	int sign;
	int64_t fails; /* the farthest that is known to, short of @differs */
	int64_t differs; /* the nearest that is known to; or 0 */
	int64_t farthest; /* that can be tried */
};

struct gauge {
	struct approach approach;
	struct flank back, forth;
	int64_t failing[MAX_TRIES]; /* offsets */
	unsigned int nr_failing, tries, spot_checks;
};

static bool is_within(const struct gauge *g, int64_t offset)
{
	return offset >= -g->back.fails && offset <= g->forth.fails;
}

static void note_difference(struct gauge *g, struct flank *flank, int64_t distance)
{
	flank->differs = distance;
	flank->fails = 0;
	for (unsigned int i = 0; i < g->nr_failing; i++) {
		if (g->failing[i] * flank->sign < distance)
			flank->fails = MAX(flank->fails, g->failing[i] * flank->sign);
	}
}

/* Returns whether it has learnt anything. */
static bool try_at(struct gauge *g, int64_t offset)
{
	struct flank *flank = offset < 0 ? &g->back : &g->forth;
	enum shifted result =
		g->tries++ < MAX_TRIES ? shift_try(&g->approach, offset) : SHIFT_UNKNOWN;

	if (result == SHIFT_DIFFERS)
		note_difference(g, flank, labs(offset));
	if (result == SHIFT_FAILS) {
		g->failing[g->nr_failing++] = offset;
		flank->fails = MAX(flank->fails, labs(offset));
	}
	return result != SHIFT_UNKNOWN;
}

/* Takes an earlier anchor, where the one that it has leaves too little room. */
static void make_room(struct gauge *g, int64_t distance)
{
	struct approach wider = g->approach;

	while ((int64_t)g->approach.room < distance && !wider.is_whole_turn &&
	       !wider.is_by_points && wider.reach < FARTHEST) {
		wider.reach *= REACH_FACTOR;
		if (!shift_find_approach(&wider))
			break;
		if (wider.room >= g->approach.room)
			g->approach = wider;
	}
	if ((int64_t)g->approach.room < distance)
		g->back.farthest = (int64_t)g->approach.room;
}

/* Each side of each hint, and then ever further apart. */
static int64_t next_distance(const struct gauge *g, const struct flank *flank)
{
	const int64_t *hints = flank->sign < 0 ? g->approach.hints_back : g->approach.hints_forth;

	for (size_t i = 0; i < NR_HINTS; i++) {
		if (hints[i] >= flank->fails)
			return MAX(hints[i], flank->fails + 1);
	}
	return MAX(2 * flank->fails, 1);
}

/* These three give the next offset that is worth a try, or 0. */
static int64_t further_out(struct gauge *g, struct flank *flank)
{
	int64_t distance;

	if (flank->differs || flank->fails >= flank->farthest)
		return 0;
	if (flank->sign < 0)
		make_room(g, MIN(next_distance(g, flank), flank->farthest));
	distance = MIN(next_distance(g, flank), flank->farthest);
	if (flank->sign < 0)
		distance = MIN(distance, (int64_t)g->approach.room);
	return distance > flank->fails ? flank->sign * distance : 0;
}

static int64_t nearer_the_edge(const struct flank *flank)
{
	return flank->differs > flank->fails + 1 ?
		       flank->sign * ((flank->fails + flank->differs) / 2) :
		       0;
}

/* In a loop, the places that fail may be those of several laps. */
static int64_t in_the_widest_gap(struct gauge *g)
{
	int64_t widest = 1, middle = 0;

	if (g->back.fails + g->forth.fails >= WHOLLY_TRIED && g->spot_checks++ >= SPOT_CHECKS)
		return 0;
	for (unsigned int i = 0; i < g->nr_failing; i++) {
		int64_t from = g->failing[i], to = g->forth.fails;

		for (unsigned int j = 0; j < g->nr_failing; j++) {
			if (g->failing[j] > from)
				to = MIN(to, g->failing[j]);
		}
		if (is_within(g, from) && to - from > widest) {
			widest = to - from;
			middle = from + widest / 2;
		}
	}
	return middle;
}

static int64_t next_offset(struct gauge *g)
{
	int64_t offset = further_out(g, &g->back) ?: further_out(g, &g->forth);

	offset = offset ?: nearer_the_edge(&g->back);
	offset = offset ?: nearer_the_edge(&g->forth);
	return offset ?: in_the_widest_gap(g);
}

struct window window_measure(const struct pivot *pivot)
{
	double left = pivot->deadline - monotonic_seconds();
	struct pivot hurried = *pivot;
	struct gauge g = { { &hurried, .reach = FIRST_REACH },
			   .back = { -1, .farthest = FARTHEST },
			   .forth = { 1, .farthest = FARTHEST } };
	struct window window = { 0 };
	int64_t offset;

	hurried.deadline -= left * (1 - SHARE_OF_TRIES);
	if (!shift_find_approach(&g.approach) || !try_at(&g, 0) || !g.nr_failing)
		return window;
	while ((offset = next_offset(&g)) && try_at(&g, offset))
		;
	g.approach.pivot = pivot;
	window = (struct window){
		g.approach,
		-g.back.fails,
		g.forth.fails,
		.has_start = g.back.differs == g.back.fails + 1 ||
			     (g.approach.is_whole_turn && g.back.fails == (int64_t)g.approach.room),
		.has_end = g.forth.differs == g.forth.fails + 1,
		.edges = shift_look_at(&g.approach, -g.back.fails, g.forth.fails),
	};
	for (unsigned int i = 0; i < g.nr_failing; i++)
		window.tried += is_within(&g, g.failing[i]);
	return window;
}

json_t *window_as_json(const struct window *window)
{
	if (!window->tried)
		return json_null();
	return JSON_FIELDS({ "instructions", json_count(window->last - window->first + 1) },
			   { "before", json_count(-window->first) },
			   { "tried", json_count(window->tried) },
			   { "complete", json_boolean(window->has_start && window->has_end) },
			   { "first", json_incref(window->edges.first) ?: json_null() },
			   { "last", json_incref(window->edges.last) ?: json_null() });
}
