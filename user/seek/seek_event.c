// SPDX-License-Identifier: GPL-2.0
/* Finding a position with no count: the Kth arrival at a location, or the thread's exit. */
#include "seek/position.h"

static enum progress check_location(struct position *position)
{
	if (!position->arrivals)
		position->arrivals = arrivals_begin(position->symbols, position->thread,
						    position->turn.location, position->turn.count);
	if (position->arrivals->has_arrived)
		return PROGRESS_ARRIVED;
	return position->arrivals->run_to.is_hopeless ? PROGRESS_NOWHERE :
							position_on_the_way(position);
}

static enum progress check_exit(struct position *position)
{
	return position->thread->state == THREAD_EXITED ? PROGRESS_ARRIVED :
							  position_on_the_way(position);
}

const struct seeker seek_location = { .check = check_location };
const struct seeker seek_exit = { .check = check_exit };
