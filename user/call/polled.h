/* SPDX-License-Identifier: GPL-2.0 */
/* The descriptors that a call waits on together. */
#ifndef IBUDGET_CALL_POLLED_H
#define IBUDGET_CALL_POLLED_H

#include "call/call.h"

/* For WAIT_POLL, WAIT_SELECT and WAIT_EPOLL: its descriptors, as ints. Some may be missing. */
GArray *polled_by_call(const struct call *call, bool *is_partial);
/* The same for the epoll set @set. */
GArray *polled_by_set(const struct thread *thread, int set, bool *is_partial);

#endif
