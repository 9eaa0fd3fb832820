// SPDX-License-Identifier: GPL-2.0
#include "search/check/route.h"

static bool stops(const struct turn *turn)
{
	return turn->kind <= TURN_UNTIL_LOCATION && turn->landmark.finish != FINISH_BLOCKED &&
	       turn->landmark.finish != FINISH_EXITED;
}

static void add_line(GArray *route, const struct turn *turn, size_t index)
{
	struct leg *last = route->len ? &g_array_index(route, struct leg, route->len - 1) : NULL;
	struct leg leg = { turn->thread, stops(turn) ? LEG_STOPS : LEG_BLOCKS,
			   turn->location ?: turn->landmark.place, turn->location ? turn->count : 1,
			   .last = index };

	if (turn->kind == TURN_TIMEOUT)
		leg.end = LEG_TIMES_OUT;
	if (!last || last->thread != leg.thread || last->end != LEG_STOPS || last->signal) {
		g_array_append_val(route, leg);
		return;
	}
	if (leg.location && !g_strcmp0(leg.location, last->location))
		leg.hit = plus(leg.hit, last->hit);
	*last = leg;
}

/* One that a thread has just sent to another is only stated. */
static void add_signal(GArray *route, const struct turn *turn)
{
	struct leg *last = route->len ? &g_array_index(route, struct leg, route->len - 1) : NULL;

	if (last && last->end == LEG_STOPS && (turn->is_outside || last->thread == turn->thread))
		last->signal = (int)turn->count;
}

GArray *route_of(const struct schedule *schedule)
{
	GArray *route = array_new(struct leg);

	for (size_t i = 0; i < schedule->turns->len; i++) {
		const struct turn *turn = schedule_turn(schedule, i);

		if (turn->kind <= TURN_TIMEOUT)
			add_line(route, turn, i);
		else if (turn->kind == TURN_SIGNAL)
			add_signal(route, turn);
	}
	return route;
}

unsigned int route_threads(const GArray *route)
{
	unsigned int highest = 0;

	array_for_each(const struct leg, leg, route)
		highest = MAX(highest, leg->thread);
	return highest;
}

bool route_has_signal(const GArray *route)
{
	array_for_each(const struct leg, leg, route) {
		if (leg->signal)
			return true;
	}
	return false;
}

uint64_t route_outside_signals(const struct schedule *schedule)
{
	uint64_t signals = 0;

	array_for_each(const struct turn, turn, schedule->turns) {
		if (turn->kind == TURN_SIGNAL && turn->is_outside)
			signals |= 1ULL << (turn->count - 1);
	}
	return signals;
}
