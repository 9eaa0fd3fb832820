/* SPDX-License-Identifier: GPL-2.0 */
/* What pins/asks.c and pins/sequences.c need to know about x86-64. */
#ifndef PINS_H
#define PINS_H

#include <cpuid.h>
#include <stdint.h>
#include <x86intrin.h>

#include "check.h"

static inline uint64_t read_counter(void)
{
	return __rdtsc();
}

static inline uint64_t counter_hz(void)
{
	return 1000000000;
}

/* Each width leaves the rest of the register as the real instruction does. */
static inline uint64_t read_random(void)
{
	uint64_t whole = 0, half = ~0UL, quarter = ~0UL;
	bool is_valid;

	asm volatile("rdrand %k0" : "+c"(half), "=@ccc"(is_valid));
	CHECK(is_valid && !(half >> 32));
	asm volatile("rdrand %w0" : "+S"(quarter), "=@ccc"(is_valid));
	CHECK(is_valid && !(~quarter >> 16));
	asm volatile("rdseed %%r9; mov %%r9, %0" : "=r"(whole), "=@ccc"(is_valid) : : "r9");
	CHECK(is_valid);
	return whole ^ half ^ quarter;
}

static inline void check_cpu_by_instructions(unsigned int cpu)
{
	unsigned long by_rdpid;
	unsigned int by_rdtscp;

	__rdtscp(&by_rdtscp);
	asm volatile("rdpid %0" : "=r"(by_rdpid));
	CHECK_EQ(by_rdtscp, cpu);
	CHECK_EQ(by_rdpid, cpu);
}

static inline void print_identity(void)
{
	unsigned int words[4];

	__cpuid(0x80000002, words[0], words[1], words[2], words[3]);
	printf("%.16s\n", (char *)words);
}

/* Data among the code, and the middle of an instruction, that look like rdtsc. */
#define LOOKALIKES                                                                                 \
	".globl lookalike; .type lookalike, @function; lookalike: mov $0x310f, %eax; ret\n"        \
	".size lookalike, . - lookalike; .globl lookalike_data; lookalike_data: .long 0x310f"
#define LOOKALIKE_VALUE 0x310f

/* The operands are the area's pointer to its section, the word to add to, and the C label. */
#define ADD_IN_SECTION                                                                             \
	"lea 9f(%%rip), %%rax; mov %%rax, (%0)\n"                                                  \
	"1: mov (%1), %%rax; .rept 20; nop; .endr; inc %%rax; mov %%rax, (%1)\n"                   \
	"2: jmp 4f; .long 0x53053053; 3: jmp %l2; 4:\n"
#define SECTION_CLOBBERS "rax"

#endif
