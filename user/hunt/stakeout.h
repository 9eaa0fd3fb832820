/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One run of a hunt for races. A thread that comes to a spot is *held* in front of it, while the others
 * run on until one comes to a conflicting access, or none can get any further.
 */
#ifndef IBUDGET_HUNT_STAKEOUT_H
#define IBUDGET_HUNT_STAKEOUT_H

#include "hunt/docket.h"
#include "hunt/meeting.h"
#include "search/trial.h"

#define MAX_REPEATS 64

/* What the run has come to. It is plain data, which processes can share. */
struct haul {
	bool has_meeting; /* of two lines that are new. No thread is held after it. */
	unsigned int nr_repeats;
	unsigned int repeats[MAX_REPEATS][2]; /* spots that have met, on lines that are not */
	struct pairs pairs; /* after a survey */
	struct meeting meeting;
};

/* In a worker. */
void stakeout_run(struct worker *worker, const struct subject *subject, const struct docket *docket,
		  const struct orders *orders, struct haul *haul);

#endif
