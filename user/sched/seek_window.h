/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding the end of a turn whose count is not exact, in its recording or in this run. The counter
 * takes the thread to short of the *error window*, in which the end must lie. From there it is
 * stepped, to where the pc and the registers are those of the landmark.
 */
#ifndef IBUDGET_SCHED_SEEK_WINDOW_H
#define IBUDGET_SCHED_SEEK_WINDOW_H

#include "sched/position.h"

extern const struct seeker seek_window;

/* For a turn with a count: is this its seeker, just now? */
bool seek_window_applies(const struct position *position);

#endif
