/* SPDX-License-Identifier: GPL-2.0 */
/* Code that changes registers in known ways, for the test of the registers in the step log. */
#ifndef SCRAMBLE_H
#define SCRAMBLE_H

#include <linux/types.h>

#include "check.h"

#define SCRAMBLE_LENGTH 16
/* After this many, the registers that are compared no longer depend on the caller. */
#define SCRAMBLE_SETTLED 6

/* Indexes in an event's registers. */
enum {
	INDEX_SP = 31,
	INDEX_PC,
	INDEX_PSTATE,
	INDEX_TPIDR
};

/* The module carries out the store-exclusive itself, and must log it like any other. */
void scramble(void);
asm(".text; .globl scramble; scramble:\n"
    "mov x0, 0; mov x1, 5; mov x2, 6; mov x3, 7; subs x4, x1, x2; stp x1, x2, [sp, -16]!\n"
    "ldxr x0, [sp]; add x0, x0, x3; stxr w1, x0, [sp]; yield\n"
    "adds x2, x0, x4; mul x3, x2, x0; ldp x4, x0, [sp], 16; cmp x0, x3; cset x1, lt; ret");

static inline long thread_pointer_in(const __u64 *regs)
{
	return (long)regs[INDEX_TPIDR];
}

static inline void check_same_registers(const __u64 *got, const __u64 *want)
{
	static const int compared[] = { 0, 1, 2, 3, 4, INDEX_SP, INDEX_PC, INDEX_PSTATE };

	for (size_t i = 0; i < ARRAY_SIZE(compared); i++)
		CHECK_EQ(got[compared[i]], want[compared[i]]);
}

#endif
