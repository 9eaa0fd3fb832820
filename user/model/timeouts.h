/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The timeouts that the kernel applies to a wait, in real time. They are read once the thread has
 * blocked. Some memory can be read only by a held thread, so in a program that has any they are
 * also read in front of the call.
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
