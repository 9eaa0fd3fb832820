/* SPDX-License-Identifier: GPL-2.0 */
/* Virtual time, and the clocks that a program reads. All times are in nanoseconds. */
#ifndef IBUDGET_MODEL_VTIME_H
#define IBUDGET_MODEL_VTIME_H

#include "model/call.h"

struct vtime {
	const struct tree *tree;
	uint64_t skipped; /* what has passed besides instructions */
	bool is_bypassed; /* the program reads real clocks: it has its vDSO, or was attached to */
};

/* Since the start of the run. Saved schedules depend on an instruction taking a nanosecond. */
static inline uint64_t vtime_now(const struct vtime *vtime)
{
	return vtime->tree->instructions + vtime->skipped;
}

static inline uint64_t vtime_until(const struct vtime *vtime, uint64_t moment)
{
	return less(moment, vtime_now(vtime));
}

static inline void vtime_skip_to(struct vtime *vtime, uint64_t moment)
{
	vtime->skipped += vtime_until(vtime, moment);
}

/* What a clock that follows virtual time shows at the start; 0 for any other clock. */
uint64_t vtime_origin(clockid_t clock);
/* What the program would read from @clock now, or 0 for a clock of CPU time. */
uint64_t vtime_reading(const struct vtime *vtime, clockid_t clock);
/* Answers a call that reads a clock. Returns whether time has passed for it. */
bool vtime_answer(struct vtime *vtime, const struct call *call);
struct timespec vtime_to_timespec(uint64_t time);

#endif
