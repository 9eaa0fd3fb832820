/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding the end of a turn whose count is not exact, in its recording or in this run. The counter
 * takes the thread to short of the window in which the end must lie. From there it is stepped, to
 * where the pc and the registers are those of the landmark.
 */
#ifndef IBUDGET_CLI_WINDOW_H
#define IBUDGET_CLI_WINDOW_H

#include "runner.h"

/* Does @request count with a counter that has no exact model? */
bool window_is_rough(const struct ibudget_request *request);

/* These are for a TURN_COUNT with no stated finish, while its thread is runnable. */
bool window_is_needed(const struct runner *r);
enum turn_result window_judge(struct runner *r);
void window_shape(struct runner *r, struct ibudget_request *request);

#endif
