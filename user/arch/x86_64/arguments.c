// SPDX-License-Identifier: GPL-2.0
#include <sys/reg.h>

#include "arch/arguments.h"

uint64_t arch_syscall_argument(const __u64 *regs, unsigned int index)
{
	static const uint8_t registers[] = { RDI, RSI, RDX, R10, R8, R9 };

	return regs[registers[index]];
}
