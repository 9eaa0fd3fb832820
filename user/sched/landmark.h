/* SPDX-License-Identifier: GPL-2.0 */
/* Landmarks: where a turn left its thread, so that a replay can tell that it is on track. */
#ifndef IBUDGET_SCHED_LANDMARK_H
#define IBUDGET_SCHED_LANDMARK_H

#include "format/state.h"
#include "format/schedule.h"
#include "model/model.h"
#include "symbols/cache.h"

/* Its place lasts until the symbols are next used. */
struct landmark landmark_of(const struct model *model, struct symbol_cache *symbols,
			    const struct thread *thread, bool has_yielded);
/* False only if both the landmark and the thread have registers to compare, and they differ. */
bool landmark_has_registers_of(const struct landmark *landmark, const struct thread *thread);
/* For one that has a place, where the thread is. */
void landmark_add_hash(struct landmark *landmark, const struct tree *tree,
		       const struct thread *thread);

/* For a line with a state: its hash covers the cells too. One that cannot be read is 0. */
struct landmark landmark_of_state(const struct tree *tree, const struct thread *thread,
				  const struct state *state);
uint32_t landmark_hash_state(const struct thread *thread, const struct state *state,
			     uint32_t left_out);
uint64_t landmark_read_cell(const struct thread *thread, struct cell cell);

#endif
