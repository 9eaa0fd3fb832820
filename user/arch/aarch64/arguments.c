// SPDX-License-Identifier: GPL-2.0
#include "arch/arguments.h"

uint64_t arch_syscall_argument(const __u64 *regs, unsigned int index)
{
	return regs[index];
}
