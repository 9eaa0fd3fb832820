/* SPDX-License-Identifier: LGPL-2.1 */
/* WORKLOAD_STOPS: the ways into the kernel that a budget itself causes. For run_apart(). */
#ifndef IBUDGET_LIB_CALIBRATION_STOPS_H
#define IBUDGET_LIB_CALIBRATION_STOPS_H

#include "lib/calibration/meter.h"

/* As meter_count(), with a meter that is not open. Without the module it finds no error. */
bool count_through_stops(const struct meter *meter, int64_t *error);
/*
 * The module takes its hooks out of the kernel soon after the last budget, with a burst of interrupts
 * that a bound would put down to a workload's few timers. It does not while @job runs.
 */
void with_hooks_on(void (*job)(void *context, char *memory), void *context, char *memory);

#endif
