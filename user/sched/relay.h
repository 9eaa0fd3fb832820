/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Handing the module the next lines of a schedule at once, so that one thread passes to the next with
 * no trip to the tool. The runner then goes through them as ever, and finds each done.
 */
#ifndef IBUDGET_SCHED_RELAY_H
#define IBUDGET_SCHED_RELAY_H

#include "sched/runner.h"

/* Start with it zeroed. */
struct relay {
	GArray *legs;
	size_t first_line; /* of the latest relay */
	size_t next_try; /* the line */
	unsigned int reach; /* how many legs the next may have */
	unsigned int failures; /* in a row */
};

/* Due in front of each line of @plan. */
void relay_offer(struct relay *relay, struct runner *runner, const struct schedule *plan,
		 size_t line);
void relay_free(struct relay *relay);

#endif
