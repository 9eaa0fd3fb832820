/* SPDX-License-Identifier: GPL-2.0 */
/* IBUDGET_F_READINGS: a thread answers its own calls for the time, and spares two context switches. */
#ifndef IBUDGET_READINGS_H
#define IBUDGET_READINGS_H

#include "tracee/syscall.h"

bool ibudget_readings_are_valid(const struct ibudget_readings *readings);
/* In the thread, in front of @call, which has been undone. Returns whether it is now behind it. */
bool ibudget_readings_answer(struct ibudget_readings *readings, const struct ibudget_syscall *call);

#endif
