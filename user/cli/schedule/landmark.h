/* SPDX-License-Identifier: GPL-2.0 */
/* Landmarks: where a turn left its thread, so that a replay can tell that it is on track. */
#ifndef IBUDGET_CLI_LANDMARK_H
#define IBUDGET_CLI_LANDMARK_H

#include "scheduler.h"

/* Its place lasts as long as the thread's program. */
struct landmark landmark_of(struct scheduler *s, const struct thread *thread);
/* False only if both the landmark and the thread have registers to compare, and they differ. */
bool landmark_has_registers_of(const struct landmark *landmark, const struct thread *thread);

#endif
