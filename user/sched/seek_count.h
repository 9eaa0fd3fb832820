/* SPDX-License-Identifier: GPL-2.0 */
/* Finding a position by an exact count of instructions. */
#ifndef IBUDGET_SCHED_SEEK_COUNT_H
#define IBUDGET_SCHED_SEEK_COUNT_H

#include "sched/position.h"

extern const struct seeker seek_count;

#endif
