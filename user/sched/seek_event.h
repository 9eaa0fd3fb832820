/* SPDX-License-Identifier: GPL-2.0 */
/* Finding a position with no count: the Kth arrival at a location, or the thread's exit. */
#ifndef IBUDGET_SCHED_SEEK_EVENT_H
#define IBUDGET_SCHED_SEEK_EVENT_H

#include "sched/position.h"

extern const struct seeker seek_location, seek_exit;

#endif
