/* SPDX-License-Identifier: GPL-2.0 */
/* A policy that sends signals at given places, and leaves the choice of threads to another. */
#ifndef IBUDGET_SEARCH_POLICY_SIGNAL_H
#define IBUDGET_SEARCH_POLICY_SIGNAL_H

#include "race/footprints.h"
#include "search/situation.h"

#define MAX_SHOTS 2
/* Each arrival on the way costs a trap. */
#define MOST_HITS_OF_A_SHOT 1024

struct shot {
	struct spot arrival; /* only those count at which there is a signal to send */
	uint64_t count; /* unless this is 0, the thread's count in place of an arrival */
	uint64_t choice; /* of the signals that are on offer there, round and round */
};

struct shots {
	unsigned int count;
	struct shot at[MAX_SHOTS];
};

/* Takes @inner over, and adds the shots' places to its @watch, which must have room. */
struct search_policy *policy_signal(struct search_policy *inner, const struct shots *shots,
				    struct watch *watch);

#endif
