/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A pivot's *window*: the instructions around it, in front of each of which the preemption makes the run
 * fail in the same way. It is measured by making the run again with the preemption there.
 */
#ifndef IBUDGET_SEARCH_EXPLAIN_WINDOW_H
#define IBUDGET_SEARCH_EXPLAIN_WINDOW_H

#include "search/explain/shift.h"

struct window {
	struct approach approach;
	int64_t first, last; /* offsets from the pivot */
	unsigned int tried; /* places from the first to the last; 0 if there is no window */
	bool has_start, has_end; /* the place next to that does not fail, or there is none */
	struct edges edges;
};

/* Leaves time for a few more runs before the pivot's deadline. Free its edges. */
struct window window_measure(const struct pivot *pivot);
/* Null if there is none. */
json_t *window_as_json(const struct window *window);

#endif
