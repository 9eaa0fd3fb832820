/* SPDX-License-Identifier: GPL-2.0 */
/* Who holds the file lock that a thread waits for. */
#ifndef IBUDGET_MODEL_LOCKS_H
#define IBUDGET_MODEL_LOCKS_H

#include "world/channels.h"

struct locks {
	const struct channels *channels;
	GHashTable *takers; /* the thread that last took one, by process and descriptor */
	GHashTable *earlier; /* and the one before it */
};

void locks_open(struct locks *locks, const struct channels *channels);
void locks_close(struct locks *locks);
/* In front of a WAIT_LOCK, and when that has blocked. */
void locks_note_call(struct locks *locks, const struct call *call);
/*
 * For a thread that is blocked in one. Returns whether all locks on the file are the tree's. If one
 * thread has taken them all, that is @holder; else NULL.
 */
bool locks_are_inside(const struct locks *locks, const struct thread *waiter,
		      const struct thread **holder);

#endif
