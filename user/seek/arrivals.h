/* SPDX-License-Identifier: GPL-2.0 */
/* Counting a thread's arrivals at a location, up to the Kth. */
#ifndef IBUDGET_SEEK_ARRIVALS_H
#define IBUDGET_SEEK_ARRIVALS_H

#include "target/run_to.h"

struct arrivals {
	struct location location;
	struct run_to run_to;
	const struct thread *thread;
	uint64_t changes_seen; /* of the symbol cache's */
	uint64_t hits_left;
	uint64_t first; /* the address of the first arrival */
	struct ibudget_point only; /* once it is known to be the only address that counts */
	bool has_new_points;
	bool has_arrived;
};

/* @location is well formed, and outlasts the result. Where the thread stands is no arrival. */
struct arrivals *arrivals_begin(struct symbol_cache *symbols, const struct thread *thread,
				const char *location, uint64_t hits);
/* Gives @request its stop points. Returns whether they are new. */
bool arrivals_prepare(struct arrivals *arrivals, struct ibudget_request *request);
/* After each advance of the thread. */
void arrivals_update(struct arrivals *arrivals);
void arrivals_end(struct arrivals *arrivals);

#endif
