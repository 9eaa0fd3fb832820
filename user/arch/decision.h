/* SPDX-License-Identifier: GPL-2.0 */
/* What a thread's way depends on. Each architecture has its own. */
#ifndef IBUDGET_ARCH_DECISION_H
#define IBUDGET_ARCH_DECISION_H

#include <ibudget.h>

#include "base/util.h"

/*
 * For an instruction that has a part in a conditional branch: a digest of what it goes by, given the
 * registers in front of it. It differs within four laps of a loop that counts towards its end. For
 * any other it is 0.
 */
uint64_t arch_decision(const struct ibudget_record *record, const __u64 *regs);

#endif
