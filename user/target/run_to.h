/* SPDX-License-Identifier: GPL-2.0 */
/* Running a thread to a location, through whatever it loads or executes on the way. */
#ifndef IBUDGET_TARGET_RUN_TO_H
#define IBUDGET_TARGET_RUN_TO_H

#include "symbols/cache.h"
#include "symbols/loader.h"
#include "symbols/resolve.h"

/* Start with all but the first two zeroed. */
struct run_to {
	const struct location *location;
	struct symbol_cache *symbols;
	struct resolution resolution;
	bool was_found; /* in any of the thread's programs */
	bool is_hopeless; /* it never will be */
	bool told_of_stepping;
	uint64_t loader_hook;
	uint64_t resolver_return; /* while the thread is in an IFUNC's resolver */
	struct points picked; /* what such resolvers have returned */
	struct points points; /* to go on with */
};

/* Why the thread's place is looked at. */
enum occasion {
	OCCASION_NEW_PROGRAM, /* or it is the first time */
	OCCASION_POINT,
	OCCASION_NEWS, /* other threads may have loaded something */
};

/* Works out the points to go on with. Returns true if the thread is held at the location. */
bool run_to_look(struct run_to *run_to, const struct thread *thread, enum occasion occasion);
/* For any thread that has just returned from one of the resolvers. */
void run_to_pick(struct run_to *run_to, const struct thread *thread);
/* Sets @error to why the location was nowhere to be found. Returns false. */
bool run_to_fail(const struct run_to *run_to, GError **error);

#endif
