/* SPDX-License-Identifier: GPL-2.0 */
/* The lines that are due between the turns that a policy chooses: time, timeouts and timers. */
#ifndef IBUDGET_MODEL_AGENDA_H
#define IBUDGET_MODEL_AGENDA_H

#include "model/model.h"

struct due {
	struct turn turn; /* with no thread if there is none */
	uint64_t in; /* instructions, or nanoseconds of waiting for the outside world */
	uint64_t time; /* that the wall clocks have to go */
};

/* How far a thread may read the wall clocks with no word to the tool. Zero is not at all. */
struct leeway {
	uint64_t until; /* its count */
	bool heeds_agenda; /* a policy is choosing, so it must also stop where a line is due */
};

/* The first timeout or timer on a wall clock. */
struct due agenda_on_the_wall(const struct model *model);
/* The first of any. */
struct due agenda_next(const struct model *model);
/* Is a clock about to be looked at that is owed its time? Then @turn is the line for that. */
bool agenda_time(const struct model *model, struct turn *turn);
/* For a held thread: is it in front of a call that looks at a clock? Any run holds it there. */
bool agenda_is_at_a_clock(const struct model *model, const struct thread *thread);

/* Adds that to the @request with which @thread goes on. Due once its call has been decided. */
void agenda_allow_readings(struct model *model, const struct thread *thread, struct leeway leeway,
			   struct ibudget_request *request);

#endif
