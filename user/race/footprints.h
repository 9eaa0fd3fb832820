/* SPDX-License-Identifier: GPL-2.0 */
/* The steps of signal handlers and of the code that they may interrupt, and where the two conflict. */
#ifndef IBUDGET_RACE_FOOTPRINTS_H
#define IBUDGET_RACE_FOOTPRINTS_H

#include "arch/access.h"

#define MAX_FOOTSTEPS 100000
#define MAX_HANDLER_STEPS 30000

/* A thread's @hit-th at @pc, of those that were logged. With no pc it is a block of any thread. */
struct spot {
	uint64_t pc;
	unsigned int thread, hit;
};

struct footstep {
	struct spot arrival;
	struct reach {
		uint64_t address;
		uint8_t size; /* or 0 */
		bool writes;
	} reaches[MAX_ACCESSES];
	bool is_users, is_syscall;
};

/* Plain data, to which several runs may add. */
struct footprints {
	unsigned int nr_steps, nr_handler_steps, nr_blocks;
	struct footstep steps[MAX_FOOTSTEPS];
	struct footstep handler_steps[MAX_HANDLER_STEPS];
};

/* The arrivals at which a handler may do harm, the likeliest first. None is beyond @most_hits. */
GArray *footprints_targets(const struct footprints *footprints, unsigned int most_hits);
/* Each thread's last arrival at each pc, or that which is @most_hits. */
GArray *footprints_places(const struct footprints *footprints, unsigned int most_hits);

#endif
