/* SPDX-License-Identifier: GPL-2.0 */
/* A TURN_AT_MOST, which a policy has chosen: how far its thread may go, and when it is over. */
#ifndef IBUDGET_SCHED_OPEN_TURN_H
#define IBUDGET_SCHED_OPEN_TURN_H

#include "sched/lookout.h"
#include "seek/position.h"

struct open_turn {
	struct lookout lookout; /* lasts for the whole run */
	bool has_told_of_overshoot;

	/* These last until the next turn. */
	uint64_t first_wake_ups;
	uint64_t last_step; /* once it is down to its steps: one more than their total */
	enum sighting sighting; /* that has ended it */
	uint64_t yield_stamp; /* the thread's, behind a call by which it gives way; or 0 */
	unsigned int polls;
};

/* Due at the start of any turn. */
void open_turn_begin(struct open_turn *open);
/* For a runnable thread. It may shorten the turn. */
bool open_turn_is_over(struct open_turn *open, struct position *position);
/* Due once before each advance, when the engine of @request is set. */
void open_turn_limit(struct open_turn *open, const struct position *position,
		     struct ibudget_request *request);
/* An advance by a clock other than instructions. Returns false if the run is to be made again. */
bool open_turn_advance(struct open_turn *open, const struct position *position,
		       const struct ibudget_request *request, struct terms terms);

#endif
