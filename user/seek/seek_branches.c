// SPDX-License-Identifier: GPL-2.0
/* Finding a position by a count of branches. Its place spares the steps through the margin. */
#include "seek/position.h"
#include "symbols/names.h"

static enum progress check(struct position *position)
{
	uint64_t ran = position_counted(position);

	if (ran > position->turn.count)
		return PROGRESS_LATE;
	if (ran == position->turn.count)
		return position_check_landmark(position);
	return position_on_the_way(position);
}

static void prepare(struct position *position, struct ibudget_request *request)
{
	const struct tries *tries = &position->clock->tries;
	const char *place = position->turn.landmark.place;

	clock_count_branches(position->clock, plus(position->first.branches, position->turn.count),
			     request);
	/* An overshoot may be a place that is wrong, which only steps can show. */
	if (place && position->clock->event &&
	    !(tries->doubts_place && tries->line == position->turn.line))
		request->branches.anchor =
			names_address(position->symbols, position->thread, place);
}

const struct seeker seek_branches = { check, prepare };
