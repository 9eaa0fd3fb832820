/* SPDX-License-Identifier: GPL-2.0 */
/* Landmarks: where a turn left its thread, so that a replay can tell that it is on track. */
#ifndef IBUDGET_SEEK_LANDMARK_H
#define IBUDGET_SEEK_LANDMARK_H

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

/* A bit for each general register that holds a thread's id, which may differ from run to run. */
uint32_t landmark_left_out(const struct tree *tree, const struct thread *thread);
/* Of the other general registers among an event's. Never 0. */
uint32_t landmark_hash(const __u64 *regs, uint32_t left_out);

#endif
