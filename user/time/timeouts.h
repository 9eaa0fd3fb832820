/* SPDX-License-Identifier: GPL-2.0 */
/* The timeouts of waits. They are all virtual: the kernel waits with none, until it is told. */
#ifndef IBUDGET_TIME_TIMEOUTS_H
#define IBUDGET_TIME_TIMEOUTS_H

#include "time/vtime.h"

/* A thread's latest call with a timeout. */
struct timed_wait {
	bool is_set;
	bool timed_out;
	struct deadline deadline;
	uint64_t remainder; /* where the time that remains is to go, or 0 */
};

/*
 * Decides a call whose row has a timeout. @of_socket is the length that its socket has, or 0. A bad
 * timeout, or one on a CPU clock, is left to the kernel. @endless keeps an address from one of the
 * thread's calls to the next.
 */
struct timed_wait timed_wait_begin(const struct vtime *vtime, const struct call *call,
				   uint64_t of_socket, uint64_t *endless);
/*
 * Behind that call, which has slept: stores what the kernel would have, with @left of its time to
 * go. Returns false if the call is to fail with EFAULT.
 */
bool timed_wait_end(const struct timed_wait *timed, const struct call *call, uint64_t left);
/* Format 1 leaves any other to the real clock, so a thread may go on from it with no timeout line. */
bool timed_wait_needs_a_line(const struct syscall *syscall);

/* A sleep by a CPU clock or an alarm clock is left to the kernel. */
bool timed_wait_is_real(const struct call *call);

#endif
