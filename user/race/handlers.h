/* SPDX-License-Identifier: GPL-2.0 */
/* Finding where a signal's handler conflicts with the code that it may interrupt, from step logs. */
#ifndef IBUDGET_RACE_HANDLERS_H
#define IBUDGET_RACE_HANDLERS_H

#include "arch/access.h"
#include "target/target.h"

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

struct handler_scan;

/* With @only_handlers it adds nothing else to @footprints. NULL on failure. */
struct handler_scan *handler_scan_begin(struct target *target, struct footprints *footprints,
					bool only_handlers);
/* Has the advance logged, if it @is_wanted and there is room. */
void handler_scan_prepare(struct handler_scan *scan, const struct thread *thread, bool is_wanted,
			  struct ibudget_request *request);
void handler_scan_update(struct handler_scan *scan, const struct thread *thread);
void handler_scan_end(struct handler_scan *scan);

/* The arrivals at which a handler may do harm, the likeliest first. None is beyond @most_hits. */
GArray *footprints_targets(const struct footprints *footprints, unsigned int most_hits);
/* Each thread's last arrival at each pc, or that which is @most_hits. */
GArray *footprints_places(const struct footprints *footprints, unsigned int most_hits);

#endif
