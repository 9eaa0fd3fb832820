// SPDX-License-Identifier: GPL-2.0
#include "seek/seekers.h"

const struct seeker *seeker_of(const struct position *position)
{
	switch (position->turn.kind) {
	case TURN_COUNT:
		return seek_window_applies(position) ? &seek_window : &seek_count;
	case TURN_BRANCHES:
		return &seek_branches;
	case TURN_CALLS:
		return &seek_calls;
	case TURN_UNTIL_LOCATION:
		return position->turn.state ? &seek_state : &seek_location;
	case TURN_UNTIL_EXIT:
		return &seek_exit;
	default:
		return NULL;
	}
}
