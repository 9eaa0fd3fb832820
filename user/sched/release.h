/* SPDX-License-Identifier: GPL-2.0 */
/* Letting go of the processes that outlive a run, with their timers in the kernel's hands. */
#ifndef IBUDGET_SCHED_RELEASE_H
#define IBUDGET_SCHED_RELEASE_H

#include "model/model.h"
#include "target/target.h"

void release_all(const struct target *target, const struct model *model);

#endif
