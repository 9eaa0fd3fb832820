/* SPDX-License-Identifier: GPL-2.0 */
/* What pins/asks.c and pins/sequences.c need to know about arm64. */
#ifndef PINS_H
#define PINS_H

#include <stdint.h>
#include <sys/auxv.h>

#include "check.h"

static inline uint64_t read_counter(void)
{
	uint64_t value;

	asm volatile("mrs %0, cntvct_el0" : "=r"(value));
	return value;
}

static inline uint64_t counter_hz(void)
{
	uint64_t value;

	asm volatile("mrs %0, cntfrq_el0" : "=r"(value));
	return value;
}

/* RNDR, which clears the Z flag if it has succeeded. */
static inline uint64_t read_random(void)
{
	uint64_t value, is_valid;

	asm volatile("cmp xzr, xzr; mrs %0, s3_3_c2_c4_0; cset %1, ne"
		     : "=r"(value), "=r"(is_valid)
		     :
		     : "cc");
	CHECK(is_valid);
	return value;
}

/* No instruction tells it. */
static inline void check_cpu_by_instructions(unsigned int cpu __attribute__((unused)))
{
}

static inline void print_identity(void)
{
	printf("%lx\n", getauxval(AT_HWCAP));
}

/* Data among the code that looks like a reading of the counter. */
#define LOOKALIKES                                                                                 \
	".balign 4; .globl lookalike; .type lookalike, %function\n"                                \
	"lookalike: ldr w0, lookalike_data; ret; .size lookalike, . - lookalike\n"                 \
	".globl lookalike_data; lookalike_data: .long 0xd53be040"
#define LOOKALIKE_VALUE 0xd53be040

/* The operands are the area's pointer to its section, the word to add to, and the C label. */
#define ADD_IN_SECTION                                                                             \
	"adrp x9, 9f; add x9, x9, :lo12:9f; str x9, [%0]\n"                                        \
	"1: ldr x9, [%1]; .rept 20; nop; .endr; add x9, x9, 1; str x9, [%1]\n"                     \
	"2: b 4f; .long 0xd428bc00; 3: b %l2; 4:\n"
#define SECTION_CLOBBERS "x9"

#endif
