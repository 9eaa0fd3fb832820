/* SPDX-License-Identifier: GPL-2.0 */
/* One io_uring of a program's: its queues, and the timeouts that the scheduler keeps for it. */
#ifndef IBUDGET_WORLD_RING_H
#define IBUDGET_WORLD_RING_H

#include <liburing.h>

#include "time/timers.h"

/* Linux has these from 6.4 and 6.6 on. */
#define RING_TIMEOUT_REPEATS (1U << 6)
#define RING_HAS_NO_ARRAY (1U << 16)

struct ring_timeout {
	struct timer *timer;
	uint64_t name; /* its user_data */
	bool is_linked;
	uint64_t guarded; /* the name of the request that a linked one cancels */
	uint32_t count; /* of completions that end it, or of expiries if it repeats; or 0 */
};

struct ring {
	struct timers *timers;
	struct io_uring_params params;
	GArray *timeouts;
	uint32_t seen; /* the tail of the completions that have been looked at */
	unsigned int registrant; /* the thread that knows it by the @index, or 0 */
	uint32_t index;
	bool has_skipped; /* a request has had IOSQE_CQE_SKIP_SUCCESS from the scheduler */
	bool has_drained; /* one has had IOSQE_IO_DRAIN; the kernel refuses to mix the two */
	struct io_uring *courier; /* the tool's own ring, which posts completions to this one */
};

/* The tool's way into a ring. It keeps the ring's requests alive, so close it soon. */
struct ring_view {
	struct ring *ring;
	int fd;
	char *queues;
	struct io_uring_sqe *entries;
	unsigned int posts; /* how many completions have been posted through it */
};

struct ring *ring_new(struct timers *timers, const struct io_uring_params *params);
void ring_free(struct ring *ring);

/* Takes @fd over, which may be negative. If that fails, the view has no @ring. */
struct ring_view ring_view_open(struct ring *ring, int fd);
void ring_view_close(struct ring_view *view);

/* The number of the first request that the kernel has yet to take. */
uint32_t ring_head(const struct ring_view *view);
/* The request with that number, or NULL if the program has not made it. */
struct io_uring_sqe *ring_request(const struct ring_view *view, uint32_t number);

/* NULL if there is none. */
struct ring_timeout *ring_find(const struct ring *ring, uint64_t name, bool is_linked);
struct ring_timeout *ring_find_timer(const struct ring *ring, const struct timer *timer);
/* These end a timeout, and post its completion. */
void ring_cancel(struct ring_view *view, struct ring_timeout *timeout);
void ring_expire(struct ring_view *view, struct ring_timeout *timeout);
/* Ends the timeouts that new completions have ended. */
void ring_catch_up(struct ring_view *view);
/* Could that end any? */
bool ring_awaits_completions(const struct ring *ring);

#endif
