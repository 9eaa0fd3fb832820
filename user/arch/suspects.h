/* SPDX-License-Identifier: GPL-2.0 */
/* Instructions that some counters count too many for, and that most programs lack. */
#ifndef IBUDGET_ARCH_SUSPECTS_H
#define IBUDGET_ARCH_SUSPECTS_H

#include "base/util.h"

/* May the executable at @path begin a hardware transaction on this CPU? Its aborted work counts. */
bool arch_has_transactions(const char *path);
/* Has @code one of the instructions of the workload that is_avoidable? */
bool arch_has_avoidable(const uint8_t *code, size_t size);

#endif
