/* SPDX-License-Identifier: GPL-2.0 */
/* The pieces of memory that a call stores to, or sends from. */
#ifndef IBUDGET_CALL_BUFFERS_H
#define IBUDGET_CALL_BUFFERS_H

#include "call/call.h"

struct span {
	uint64_t address, size;
	enum {
		SPAN_WHOLE,
		SPAN_SHARED, /* the spans of a message are filled one after another */
	} kind;
	unsigned int unit; /* of the result, for a shared one */
	unsigned int message; /* one more than its index in a batch, or 0 */
	uint64_t length_at; /* in a batch: where its message's length is */
};

/* These are due in front of the call, and add to @spans. */
void buffers_stored(const struct call *call, GArray *spans);
void buffers_sent(const struct call *call, GArray *spans);
/* Behind a call that has had a @result of 0 or more: cuts each span to what was stored. */
void buffers_cut(const struct call *call, GArray *spans, long result);
/* For an EFFECT_IOCTL: is it known what the command stores? */
bool buffers_are_known(const struct call *call);
/* Has any message of the call control data, or room for some? One that cannot be read may have. */
bool message_has_control_data(const struct call *call);
/* The descriptors in the control data of the struct msghdr at @address, as ints. */
GArray *message_descriptors(const struct call *call, uint64_t address);

#endif
