/* SPDX-License-Identifier: GPL-2.0 */
/* Working out who could end each wait. */
#ifndef IBUDGET_MODEL_WAKERS_H
#define IBUDGET_MODEL_WAKERS_H

#include "model/reach.h"
#include "model/waits.h"

struct wakers {
	struct waits *waits;
	struct border *border;
	const struct realtime *realtime;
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

/* These are for a blocked thread. The first is due once its real timeout is known. */
void wakers_judge(struct wakers *wakers, const struct thread *thread);
/* Could its wait end while no thread of the tree runs? */
bool wait_may_end(const struct wakers *wakers, const struct thread *thread);
/* For one that could: is a signal all that could come for it from outside? */
bool wait_needs_a_signal(const struct wakers *wakers, const struct thread *thread);
/* Could a signal that another process sends to tell the program something end it? */
bool wait_is_ready_for_a_signal(const struct wakers *wakers, const struct thread *thread);
/* For one that could: is that more than a doubt about something that the program made itself? */
bool wait_has_a_known_waker(const struct wakers *wakers, const struct thread *thread);

#endif
