/* SPDX-License-Identifier: GPL-2.0 */
/* Code that changes registers in known ways, for the test of the registers in the step log. */
#ifndef SCRAMBLE_H
#define SCRAMBLE_H

#include <linux/types.h>
#include <sys/reg.h>

#include "check.h"

#define SCRAMBLE_LENGTH 15
/* After this many, the registers that are compared no longer depend on the caller. */
#define SCRAMBLE_SETTLED 6

/* A short rep is stepped lap by lap, and a long one runs to a breakpoint. */
void scramble(void);
asm(".text; scramble:\n"
    "xor %eax, %eax; xor %edx, %edx; mov $5, %ecx; mov $6, %esi; mov $7, %r10d\n"
    "lea -128(%rsp), %rdi; rep stosb; mov $90, %cl; rep stosb; pause\n"
    "add %esi, %eax; imul %eax, %esi; push %rsi; pop %rdx; ret");

static inline long thread_pointer_in(const __u64 *regs)
{
	return (long)regs[FS_BASE];
}

static inline void check_same_registers(const __u64 *got, const __u64 *want)
{
	static const int compared[] = { RAX, RCX, RDX, RSI, RDI, R10, RSP, RIP, EFLAGS };

	for (size_t i = 0; i < ARRAY_SIZE(compared); i++)
		CHECK_EQ(got[compared[i]], want[compared[i]]);
}

#endif
