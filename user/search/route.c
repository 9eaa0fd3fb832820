// SPDX-License-Identifier: GPL-2.0
#include "search/route.h"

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
			   index };

	if (turn->kind == TURN_TIMEOUT)
		leg.end = LEG_TIMES_OUT;
	if (!last || last->thread != leg.thread || last->end != LEG_STOPS) {
		g_array_append_val(route, leg);
		return;
	}
	if (leg.location && !g_strcmp0(leg.location, last->location))
		leg.hit = plus(leg.hit, last->hit);
	*last = leg;
}

GArray *route_of(const struct schedule *schedule)
{
	GArray *route = array_new(struct leg);

	for (size_t i = 0; i < schedule->turns->len; i++) {
		if (schedule_turn(schedule, i)->kind <= TURN_TIMEOUT)
			add_line(route, schedule_turn(schedule, i), i);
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

bool route_lacks_signal(const struct schedule *schedule)
{
	const struct turn *run = NULL;

	array_for_each(const struct turn, turn, schedule->turns) {
		if (turn->kind == TURN_SIGNAL &&
		    (turn->is_outside || (run && run->thread == turn->thread && stops(run))))
			return true;
		run = turn_runs(turn) ? turn : run;
	}
	return false;
}
