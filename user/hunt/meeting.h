/* SPDX-License-Identifier: GPL-2.0 */
/* A *meeting* is two threads in front of conflicting accesses at one moment. Nothing can order those. */
#ifndef IBUDGET_HUNT_MEETING_H
#define IBUDGET_HUNT_MEETING_H

#include "race/spot.h"
#include "search/script.h"

struct party {
	unsigned int thread;
	unsigned int spot; /* its index among the pairs' */
};

/* With the run that has led to it. It is plain data, which processes can share. */
struct meeting {
	struct party parties[2]; /* the first has waited for the second */
	uint64_t key; /* the same for meetings of the same two lines */
	pid_t first_pid;
	struct decisions decisions;
	struct transcript transcript;
};

/* What two accesses have to do with each other. */
struct collision {
	struct swath swaths[2];
	uint64_t shared[2]; /* the first byte of both, as each thread sees it */
};

/* For two held threads. Returns whether @footprints, which are theirs, conflict. */
bool collision_find(struct collision *collision, const struct thread *const threads[2],
		    const struct footprint footprints[2]);

#endif
