/* SPDX-License-Identifier: GPL-2.0 */
/* The timeouts of waits. They are all virtual: the kernel waits with none, until it is told. */
#ifndef IBUDGET_TIME_TIMEOUTS_H
#define IBUDGET_TIME_TIMEOUTS_H

#include "time/vtime.h"

/* A thread's latest call with a timeout. */
struct timed_wait {
	bool is_set;
	bool timed_out;
	struct vclock clock;
	struct deadline deadline;
	uint64_t remainder; /* where the time that remains is to go, or 0 */
};

/*
 * Decides a call whose row has a timeout. @of_socket is the length that its socket has, or 0. A bad
 * timeout is left to the kernel. @endless is for timed_wait_forever().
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

/* Is it a sleep that is left to the kernel, as one by the CPU clock of a process outside is? */
bool timed_wait_is_real(const struct vtime *vtime, const struct call *call);
/* The address of a timespec that never ends, or 0. @endless keeps it from one call to the next. */
uint64_t timed_wait_forever(const struct memory *memory, uint64_t *endless);

#endif
