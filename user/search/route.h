/* SPDX-License-Identifier: GPL-2.0 */
/* The order of the threads in a schedule, without the counts that tie it to one build. */
#ifndef IBUDGET_SEARCH_ROUTE_H
#define IBUDGET_SEARCH_ROUTE_H

#include "format/schedule.h"

/* One turn, which may have taken several lines. */
struct leg {
	unsigned int thread;
	enum {
		LEG_BLOCKS, /* or exits */
		LEG_STOPS, /* where it could have gone on */
		LEG_TIMES_OUT,
	} end;
	const char *location; /* of the stop, or NULL. It is the schedule's. */
	uint64_t hit; /* there, within the turn */
	size_t last; /* the index of its last line among the schedule's turns */
};

/* A GArray of those. */
GArray *route_of(const struct schedule *schedule);
unsigned int route_threads(const GArray *route);
/* Does a signal come from outside, or in the middle of a turn? A route has no word for that. */
bool route_lacks_signal(const struct schedule *schedule);

#endif
