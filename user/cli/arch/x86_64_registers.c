// SPDX-License-Identifier: GPL-2.0
#include <sys/reg.h>

#include "arch.h"
#include "schedule/registers.h"
#include "util.h"

const unsigned char arch_general_registers[] = {
	RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15,
};

const size_t arch_nr_general_registers = ARRAY_SIZE(arch_general_registers);

void arch_return_to_caller(struct ibudget_event *event)
{
	event->pc = arch_return_address(event);
	event->sp += sizeof(event->pc);
	event->regs[RSP] = event->sp;
}

uint64_t arch_strip_signature(uint64_t word)
{
	return word;
}
