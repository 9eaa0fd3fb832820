/* SPDX-License-Identifier: GPL-2.0 */
/* Working out who could end each wait. */
#ifndef IBUDGET_MODEL_WAKERS_H
#define IBUDGET_MODEL_WAKERS_H

#include "model/locks.h"
#include "model/reach.h"
#include "world/world.h"

struct wakers {
	struct waits *waits;
	struct border *border;
	const struct world *world;
	const struct locks *locks;
	bool expects_deadlock; /* so what has never come in the recording could not have */
	uint64_t looked_at; /* the tree's @wake_ups at the last wakers_look_again() */
};

/* After the program has opened another way in. */
void wakers_judge_again(struct wakers *wakers);
/* Due before virtual time jumps: has another process opened what a thread waits on meanwhile? */
bool wakers_find_newcomer(struct wakers *wakers);
/*
 * Due before a deadlock is declared: looks for the wakers that cost too much to look for at each
 * wait. True if the waits have to be asked about again; false if nothing has run since it last did.
 */
bool wakers_look_again(struct wakers *wakers);

/* These are for a blocked thread. Each wait is judged when that is first asked. */
enum waker waker_of(const struct wakers *wakers, const struct thread *thread);
/* Would it block there in any run that comes as far, and go on only in a later turn? */
bool wait_is_certain(const struct wakers *wakers, const struct thread *thread);
/* Is it WAKER_READER? This judges no wait that cannot be. */
bool wait_is_for_a_reader(const struct wakers *wakers, const struct thread *thread);
/* Could a signal that another process sends to tell the program something end it? */
bool wait_is_ready_for_a_signal(const struct wakers *wakers, const struct thread *thread);

/* Could it end while no thread of the tree runs? */
static inline bool wait_may_end(const struct wakers *wakers, const struct thread *thread)
{
	return waker_of(wakers, thread) != WAKER_INSIDE;
}

#endif
