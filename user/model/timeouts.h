/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The timeouts of waits. Those of sleeps and futexes are virtual: the kernel waits with none.
 *
 * It applies the others in real time. They are read once the thread has blocked. Some memory can be
 * read only by a held thread, so in a program that has any they are also read in front of the call.
 */
#ifndef IBUDGET_MODEL_TIMEOUTS_H
#define IBUDGET_MODEL_TIMEOUTS_H

#include "model/vtime.h"

#define TIMEOUT_UNREADABLE UINT64_MAX

struct timeouts {
	const struct vtime *vtime;
	GHashTable *of_sockets; /* the lengths that the tree has set, by socket and direction */
	bool has_hidden_memory; /* secret, or with a protection key */
};

/* A thread's latest call with a virtual timeout. */
struct timed_wait {
	uint64_t call; /* the thread's count with that call in it, or 0 once it is over */
	uint64_t deadline;
	uint64_t remainder; /* where an interrupted sleep gets the time that remains, or 0 */
	bool timed_out;
};

/*
 * Decides an EFFECT_TIMED_WAIT. A bad timeout, or one on another clock, is left to the kernel.
 * @endless keeps an address from one of the thread's calls to the next.
 */
struct timed_wait timed_wait_begin(const struct vtime *vtime, const struct call *call,
				   uint64_t *endless);
/* Must such a call be intercepted? */
bool timeouts_need(const struct timeouts *timeouts, const struct syscall *syscall);
/* For an EFFECT_SOCKET_OPTION. */
void timeouts_note_option(struct timeouts *timeouts, const struct call *call);
/*
 * The nanoseconds after which the kernel will end the call, at least 1; or 0 if it will not. A
 * deadline is measured from the clock that the program reads. If the call has blocked already, this
 * may be TIMEOUT_UNREADABLE.
 */
uint64_t timeouts_read(const struct timeouts *timeouts, const struct call *call);

#endif
