/* SPDX-License-Identifier: GPL-2.0 */
/* Each thread's latest wait, and the order of those that are blocked. */
#ifndef IBUDGET_MODEL_WAITS_H
#define IBUDGET_MODEL_WAITS_H

#include "model/realtime.h"
#include "model/timeouts.h"

/* Who could end a wait. It is inside the tree only where that is known. */
enum waker {
	WAKER_INSIDE, /* only another thread of the tree, or the scheduler */
	WAKER_READER, /* the reader of its output or a file system, which is no news to the program */
	WAKER_HANDLER, /* inside, but for a handler of signals that others send */
	WAKER_OUTSIDE,
};

struct wait {
	enum waker waker; /* while the thread is blocked */
	struct timed_wait timed;
	uint64_t idle_at_deadline; /* when that has lasted its length in real time */
	uint64_t endless; /* for timed_wait_begin() */
	struct countdown real_timeout; /* until the thread runs again */
	bool has_foreseen; /* the real timeout of its latest intercepted call */
	uint64_t foreseen_timeout;
	uint64_t earliness; /* of all its real timeouts */
	uint64_t ticket; /* orders the blocked threads by when they blocked */
	uint64_t blocked_at; /* its count then */
};

struct waits {
	const struct tree *tree;
	GArray *of; /* by number */
	struct bitset timed; /* blocked, with a virtual timeout */
	struct bitset expired; /* their real timeout has passed, but not yet on the virtual clock */
	struct bitset stopped; /* blocked, but taken out of their calls by a debugger */
	uint64_t tickets;
	unsigned int last_vforker, vfork_child;
};

void waits_close(struct waits *waits);

/* It lasts until the tree has more threads. */
static inline struct wait *wait_of(const struct waits *waits, const struct thread *thread)
{
	struct wait *last = array_at(waits->of, struct wait, waits->tree->nr_threads);

	return last - waits->tree->nr_threads + thread->event.thread;
}

/* The thread whose virtual deadline comes first, or NULL. */
const struct thread *waits_earliest(const struct waits *waits);
/* A blocked thread that waits for its vfork child to exec or exit, or NULL. */
const struct thread *waits_vforker(const struct waits *waits);
/* Of the threads in a futex wait, the first to have blocked after @ticket; or NULL. */
const struct thread *waits_next_in_line(const struct waits *waits, uint64_t ticket);
/* The thread runs again, or has exited. */
void waits_forget_timeout(struct waits *waits, const struct thread *thread);

#endif
