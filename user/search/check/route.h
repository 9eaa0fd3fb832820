/* SPDX-License-Identifier: GPL-2.0 */
/* The order of the threads in a schedule, without the counts that tie it to one build. */
#ifndef IBUDGET_SEARCH_CHECK_ROUTE_H
#define IBUDGET_SEARCH_CHECK_ROUTE_H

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
	int signal; /* that it is sent there, or 0 */
	size_t last; /* the index of its last line among the schedule's turns */
};

/* A GArray of those. */
GArray *route_of(const struct schedule *schedule);
unsigned int route_threads(const GArray *route);
bool route_has_signal(const GArray *route);
/* Those that come from outside the program, with bit 0 for signal 1. */
uint64_t route_outside_signals(const struct schedule *schedule);

#endif
