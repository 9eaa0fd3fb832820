/* SPDX-License-Identifier: GPL-2.0 */
/* Sleeps and futex waits, whose timeouts are virtual: the kernel is made to wait with none. */
#ifndef IBUDGET_MODEL_SLEEPS_H
#define IBUDGET_MODEL_SLEEPS_H

#include "model/vtime.h"

/* A thread's latest such call. */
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
/* For a call with TIMEOUT_FUTEX or TIMEOUT_CLOCK: is its timeout a deadline, and on which @clock? */
bool timeout_is_deadline(const struct call *call, clockid_t *clock);

#endif
