/* SPDX-License-Identifier: GPL-2.0 */
/* What the policy of a search's run may see, and the three such policies. */
#ifndef IBUDGET_SEARCH_SITUATION_H
#define IBUDGET_SEARCH_SITUATION_H

#include "search/switches.h"

struct situation {
	const struct model *model;
	struct switches *switches;
	uint64_t delay; /* so far, by the policy's choice */
	uint64_t max_delay; /* that may count */
	uint64_t allowance; /* that the policy may try */
	bool gave_way; /* the last to run has no claim to go on */
};

/* It is the first member of each policy's own struct. */
struct search_policy {
	/* A runnable thread, or one in a timed wait that may_time_out(). */
	unsigned int (*pick)(struct search_policy *policy, const struct situation *now);
	/* The count at which the thread makes a SWITCH_COUNT, or IBUDGET_UNLIMITED. May be NULL. */
	uint64_t (*limit)(struct search_policy *policy, const struct thread *thread);
	void (*stopped)(struct search_policy *policy, const struct situation *now,
			unsigned int thread, struct switch_point point);
	void (*free)(struct search_policy *policy);
};

/* Within what is left of the allowance. */
bool may_time_out(const struct situation *now, const struct thread *thread);
/* The plain schedule: a thread runs until it blocks, yields or spins, and then the next in order. */
unsigned int plain_choice(const struct situation *now);

/* The first thread that comes to a switch point of the same kind, ordinal and site is preempted. */
struct aims {
	size_t count;
	struct switch_point at[FULL_SPEED_POINTS];
};

/* Fills in @watch. */
struct search_policy *policy_bounded(uint64_t seed, const struct aims *aims, struct watch *watch);

enum method {
	METHOD_MIXED,
	METHOD_UNIFORM, /* for comparison: a few preemptions anywhere, and no profile */
};

/* Fills in @watch. A long run that is profiled needs its breakpoints for that. */
struct search_policy *policy_priority(enum method method, uint64_t seed,
				      const struct measure *plain, const struct race_sites *sites,
				      bool is_profiled, struct watch *watch);

/* Takes @slices over. One of thread 0 is passed over. */
struct search_policy *policy_replay(GArray *slices);

#endif
