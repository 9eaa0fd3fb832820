/* SPDX-License-Identifier: GPL-2.0 */
/* Watching a run while the scheduler waits, for threads that never come to rest. */
#ifndef IBUDGET_SCHED_VIGIL_H
#define IBUDGET_SCHED_VIGIL_H

#include "model/model.h"
#include "target/target.h"

/* All times are in nanoseconds. Start with it zeroed. */
struct vigil {
	uint64_t patience; /* as a struct patience's @idle */
	uint64_t most_idle; /* in the whole run, beyond which it has diverged; or 0 */
	bool bounds_afterlife; /* not while a file has lines for what T1's process has left behind */

	uint64_t first_ended_at; /* by the real clock, or 0 */
	uint64_t looked_at, moved_at; /* in the present silence */
	uint64_t count;
};

/*
 * Returns whether the run is over: with an error, or since what T1's process has left behind goes on.
 * The threads have not come to rest for @silence. With no patience set, it takes a signal to the tool,
 * which a stopped thread could not answer, to end a run that makes no progress.
 */
bool vigil_look(struct vigil *vigil, const struct target *target, const struct model *model,
		uint64_t silence);

#endif
