// SPDX-License-Identifier: GPL-2.0
#include "aarch64_registers.h"
#include "schedule/registers.h"
#include "util.h"

const unsigned char arch_general_registers[] = {
	0,  1,	2,  3,	4,  5,	6,  7,	8,  9,	10, 11, 12, 13, 14,	15,
	16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, A64_LR, A64_SP,
};

const size_t arch_nr_general_registers = ARRAY_SIZE(arch_general_registers);

void arch_return_to_caller(struct ibudget_event *event)
{
	event->pc = arch_strip_signature(event->regs[A64_LR]);
	event->regs[A64_PC] = event->pc;
}

uint64_t arch_strip_signature(uint64_t word)
{
	register uint64_t lr asm("x30") = word;

	/* xpaclri, which does nothing on a CPU that signs nothing. */
	asm("hint #7" : "+r"(lr));
	return lr;
}
