// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "message.h"
#include "until.h"

static bool look(struct until *until, struct scheduler *s, const struct thread *thread,
		 enum ibudget_event_type type)
{
	struct ibudget_event event = thread->event;
	struct ibudget_request unused;

	event.type = type;
	until->approach.borrowed = image_symbols(s, thread);
	until->has_new_points = true;
	return approach_advance(&until->approach, &event, &unused);
}

struct until *until_begin(struct scheduler *s, const struct thread *thread, const char *location,
			  uint64_t hits)
{
	struct until *until = must(calloc(1, sizeof(*until)));

	until->approach.location = &until->location;
	until->approach.lenient = true;
	until->hits_left = hits;
	if (!location_parse(location, &until->location))
		look(until, s, thread, IBUDGET_EVENT_EXEC);
	return until;
}

bool until_shape(struct until *until, struct ibudget_request *request)
{
	const struct points *points = &until->approach.points;

	if (!until->has_new_points) {
		request->flags |= IBUDGET_F_KEEP_POINTS;
		return false;
	}
	request->nr_points = until->only.pc ? 1 : points->count;
	request->points = (uintptr_t)(until->only.pc ? &until->only : points->at);
	until->has_new_points = false;
	return true;
}

static void arrive(struct until *until, uint64_t pc)
{
	const struct approach *approach = &until->approach;

	until->has_arrived = !--until->hits_left;
	/* A line means the first of its addresses that is reached. The module counts the rest. */
	if (until->location.kind == LOCATION_LINE ||
	    (approach->resolution.code.count + approach->picked.count == 1))
		until->only = (struct ibudget_point){ pc, until->hits_left };
}

void until_update(struct until *until, struct scheduler *s, const struct thread *thread)
{
	enum ibudget_event_type type = thread->event.type;

	if (type == IBUDGET_EVENT_EXEC)
		until->only.pc = 0;
	if (type == IBUDGET_EVENT_POINT && until->only.pc)
		until->has_arrived = true;
	else if ((type == IBUDGET_EVENT_POINT || type == IBUDGET_EVENT_EXEC) &&
		 look(until, s, thread, type))
		arrive(until, thread->event.pc);
}

void until_end(struct until *until)
{
	if (until)
		free(until->location.name);
	free(until);
}
