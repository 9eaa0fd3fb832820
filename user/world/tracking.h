/* SPDX-License-Identifier: GPL-2.0 */
/* Following the calls that make, copy, pass on and close channels. */
#ifndef IBUDGET_WORLD_TRACKING_H
#define IBUDGET_WORLD_TRACKING_H

#include "format/schedule.h"
#include "world/channels.h"

/* What a call has made of a descriptor. */
struct making {
	enum channel_kind kind;
	bool echoes;
	bool is_served; /* a device through which the tree serves files or pages */
};

/* T1's descriptors. They are added to @journal, or taken from @recorded; both may be NULL. */
void tracking_start(struct channels *channels, struct journal *journal, const GArray *recorded);
/* In front of a call. It asks for a hold behind it if it needs that. */
void tracking_decide(struct channels *channels, const struct call *call);
/* Behind one that has given the descriptor @fd, or connected it: what is that? @name is allocated. */
struct making tracking_look(const struct channels *channels, const struct call *call, int fd,
			    char **name);
/* Behind any that has had a @result of 0 or more. Returns the channel of @making, or NULL. */
struct channel *tracking_finish(struct channels *channels, const struct call *call, long result,
				struct making making, const char *name);

#endif
