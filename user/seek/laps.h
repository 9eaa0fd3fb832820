/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Telling a spin from work, by a few of a thread's steps. A *spin* is a loop whose laps all go the same
 * way, touch the same memory and decide by the same values. Only another thread, or a signal, ends it.
 */
#ifndef IBUDGET_SEEK_LAPS_H
#define IBUDGET_SEEK_LAPS_H

#include <ibudget.h>

#include "format/state.h"

struct laps {
	unsigned int length; /* of a spin's lap, in instructions; 0 if it is none */
	unsigned int to_start; /* instructions, from the last step on, to the lap's lowest pc */
	bool may_wait; /* it reads what others may write, and writes to nothing new */
	struct state state; /* with the cells that a spin touches, and no witness */
};

/* Takes all the records of @log, which has registers. */
struct laps laps_examine(struct ibudget_log *log, uint64_t sp);

#endif
