/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The calls of io_uring. The kernel never gets a timeout's true length: the request is changed for as
 * long as the call reads it, and the scheduler posts its completion. docs/design/scheduler.md has more.
 */
#ifndef IBUDGET_WORLD_SUBMISSIONS_H
#define IBUDGET_WORLD_SUBMISSIONS_H

#include "world/channels.h"
#include "world/risks.h"

struct submissions {
	struct channels *channels;
	struct risks *risks;
	GArray *edits; /* of the requests in the latest call */
	const struct ring *edited; /* whose those are */
	uint32_t setup_flags; /* that the latest io_uring_setup() was given */
	uint64_t endless; /* for timed_wait_forever() */
	bool has_rings;
	bool are_loose; /* some request may complete in the kernel's own time */
};

void submissions_open(struct submissions *all, struct channels *channels, struct risks *risks);
void submissions_close(struct submissions *all);

/* In front of a call, and behind it. They pass over all but io_uring's. */
void submissions_decide(struct submissions *all, const struct call *call);
void submissions_finish(struct submissions *all, const struct call *call, long result);
/* Due each time that all is quiet. Returns whether it has posted a completion. */
bool submissions_catch_up(struct submissions *all);
/* If the timer, which has just expired, is a ring's: completes its timeout, and returns the ring. */
const struct ring *submissions_expire(struct submissions *all, const struct timer *timer);
/* The ring that an io_uring_enter() is on, or NULL. */
struct ring *submissions_ring_of(const struct submissions *all, const struct call *call);

#endif
