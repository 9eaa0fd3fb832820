/* SPDX-License-Identifier: GPL-2.0 */
/* Where a system call finds its arguments. Each architecture has its own. */
#ifndef IBUDGET_ARCH_ARGUMENTS_H
#define IBUDGET_ARCH_ARGUMENTS_H

#include <ibudget.h>

#include "base/util.h"

/* From the registers in front of the instruction that makes it. The first has the @index 0. */
uint64_t arch_syscall_argument(const __u64 *regs, unsigned int index);

#endif
