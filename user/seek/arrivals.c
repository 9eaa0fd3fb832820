// SPDX-License-Identifier: GPL-2.0
#include "seek/arrivals.h"

static bool look(struct arrivals *arrivals, enum occasion occasion)
{
	arrivals->has_new_points = true;
	arrivals->changes_seen = arrivals->run_to.symbols->changes;
	return run_to_look(&arrivals->run_to, arrivals->thread, occasion);
}

struct arrivals *arrivals_begin(struct symbol_cache *symbols, const struct thread *thread,
				const char *location, uint64_t hits)
{
	struct arrivals *arrivals = g_new0(struct arrivals, 1);

	arrivals->run_to.location = &arrivals->location;
	arrivals->run_to.symbols = symbols;
	arrivals->hits_left = hits;
	if (location_parse(location, &arrivals->location))
		return arrivals;
	arrivals->thread = thread;
	look(arrivals, OCCASION_NEW_PROGRAM);
	return arrivals;
}

bool arrivals_prepare(struct arrivals *arrivals, struct ibudget_request *request)
{
	if (arrivals->changes_seen != arrivals->run_to.symbols->changes && arrivals->thread &&
	    !arrivals->only.pc)
		look(arrivals, OCCASION_NEWS);
	if (!arrivals->has_new_points) {
		request->flags |= IBUDGET_F_KEEP_POINTS;
		return false;
	}
	points_give(&arrivals->run_to.points, request);
	if (arrivals->only.pc) {
		request->nr_points = 1;
		request->points = (uintptr_t)&arrivals->only;
	}
	arrivals->has_new_points = false;
	return true;
}

static void arrive(struct arrivals *arrivals, uint64_t pc)
{
	const struct run_to *run_to = &arrivals->run_to;
	const struct resolution *resolution = &run_to->resolution;
	bool is_line = arrivals->location.kind == LOCATION_LINE;

	/* A line means the first of its addresses that is reached, for as long as that is loaded. */
	if (is_line && pc != arrivals->first && points_have(&resolution->code, arrivals->first))
		return;
	arrivals->first = pc;
	arrivals->has_arrived = !--arrivals->hits_left;
	/* The module counts the rest, unless a library may come or go on the way. */
	if ((is_line || resolution->code.count + run_to->picked.count == 1) &&
	    (resolution->is_final ||
	     loader_has_all_libraries(symbol_cache_fresh(run_to->symbols, arrivals->thread))))
		arrivals->only = (struct ibudget_point){ pc, arrivals->hits_left };
}

void arrivals_update(struct arrivals *arrivals)
{
	enum ibudget_event_type type =
		arrivals->thread ? arrivals->thread->event.type : IBUDGET_EVENT_STATUS;

	if (type == IBUDGET_EVENT_EXEC)
		arrivals->only.pc = arrivals->first = 0;
	if (type != IBUDGET_EVENT_POINT && type != IBUDGET_EVENT_EXEC)
		return;
	if (arrivals->only.pc)
		arrivals->has_arrived = true;
	else if (look(arrivals, type == IBUDGET_EVENT_EXEC ? OCCASION_NEW_PROGRAM : OCCASION_POINT))
		arrive(arrivals, arrivals->thread->event.pc);
	else
		arrivals->changes_seen = ++arrivals->run_to.symbols->changes;
}

void arrivals_end(struct arrivals *arrivals)
{
	location_free(&arrivals->location);
	g_free(arrivals);
}
