/* SPDX-License-Identifier: GPL-2.0 */
/* Each thread's latest call and wait, and the order of those that are blocked. */
#ifndef IBUDGET_MODEL_WAITS_H
#define IBUDGET_MODEL_WAITS_H

#include "time/timeouts.h"

/* Who could end a wait. It is inside the tree only where that is known. */
enum waker {
	WAKER_UNJUDGED,
	WAKER_INSIDE, /* only another thread of the tree, or the scheduler */
	WAKER_SIGNAL, /* those, or a signal that another process sends */
	WAKER_VISITOR, /* those, or a process that comes to something of the tree's by its name */
	WAKER_UNKNOWN,
	WAKER_READER, /* the reader of its output or a file system, which is no news to the program */
	WAKER_OUTSIDE,
};

struct wait {
	/* The latest call that was decided, or that has blocked. */
	long nr;
	__u64 args[IBUDGET_NR_ARGS];
	uint64_t stamp; /* the thread's, in that call; or 0 once it is over */
	uint64_t ended_at; /* that stamp, if the thread has been held right behind it */
	long result;
	bool has_new_result; /* the thread has yet to be given that */
	GArray *selected; /* the words of the sets that its latest select() was given; or NULL */
	bool is_watched; /* the thread is held right behind it */
	bool has_slept;
	uint64_t repeats_at; /* its stamp, if the tool has ended it so that it is made again */
	bool is_unfinished; /* it has more to store, once the thread goes on */
	bool is_input; /* it was recorded, or given back */
	uint64_t signals_seen; /* of the run's, when the thread was last let go */

	enum waker waker; /* while the thread is blocked */
	struct timed_wait timed;
	uint64_t left; /* of that, when it woke */
	uint64_t endless; /* for timed_wait_begin() */
	uint64_t ticket; /* orders the blocked threads by when they blocked */
};

struct waits {
	const struct tree *tree;
	GArray *of; /* by number */
	struct bitset timed; /* blocked, with a timeout */
	struct bitset stopped; /* blocked, but taken out of their calls by a debugger */
	struct bitset late; /* held behind a call whose input a replay has yet to give */
	struct bitset polled; /* woken from a poll inside, since all was last quiet */
	bool has_cpu_sleeps; /* some such timeout has been on a CPU clock */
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

static inline struct call wait_call(const struct wait *wait, const struct thread *thread)
{
	return (struct call){ thread, syscall_of(wait->nr), wait->nr, wait->args, NULL };
}

/* The thread whose deadline on a wall clock comes first, or NULL. */
const struct thread *waits_earliest(const struct waits *waits);
/* A blocked thread that waits for its vfork child to exec or exit, or NULL. */
const struct thread *waits_vforker(const struct waits *waits);
/* Of the threads in a futex wait, the first to have blocked after @ticket; or NULL. */
const struct thread *waits_next_in_line(const struct waits *waits, uint64_t ticket);

#endif
