// SPDX-License-Identifier: GPL-2.0
#include "arch/aarch64/instruction.h"
#include "arch/arch.h"

/* It ends at the thread pointer, and thread-local variables begin there. */
#define PTHREAD_SIZE 0x800

const char *const arch_register_names[] = {
	"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",	 "x7",	"x8",  "x9",	 "x10",	      "x11",
	"x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",	 "x22",	      "x23",
	"x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp",	"pc",  "pstate", "tpidr_el0", NULL,
};

const unsigned char arch_general_registers[] = {
	0,  1,	2,  3,	4,  5,	6,  7,	8,  9,	10, 11, 12, 13, 14,	15,
	16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, A64_LR, A64_SP,
};

const size_t arch_nr_general_registers = ARRAY_SIZE(arch_general_registers);

uint64_t arch_return_address(const struct thread *thread)
{
	return thread->event.regs[A64_LR];
}

uint64_t arch_return_value(const struct thread *thread)
{
	return thread->event.regs[A64_RESULT];
}

bool arch_is_in_pthread(const struct thread *thread, uint64_t address)
{
	return thread->event.regs[A64_TPIDR] - 1 - address < PTHREAD_SIZE;
}

/* The ELF ABI's mapping symbols: $x and $d, perhaps with a dot and any text. */
bool arch_is_marker(const char *symbol)
{
	return symbol[0] == '$' && (symbol[1] == 'x' || symbol[1] == 'd') &&
	       (!symbol[2] || symbol[2] == '.');
}

void arch_return_to_caller(struct thread *thread)
{
	struct ibudget_event *event = &thread->event;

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
