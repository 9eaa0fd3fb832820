// SPDX-License-Identifier: GPL-2.0
#include <sys/reg.h>

#include "arch/decision.h"
#include "arch/x86_64/instruction.h"

/* Parity among them changes with the lowest byte of a difference, whichever flag a jump asks for. */
#define ARITHMETIC_FLAGS 0x8d5

uint64_t arch_decision(const struct ibudget_record *record, const __u64 *regs)
{
	struct x86_instruction decoded;
	bool goes_by_rcx;

	if (!x86_decode(record->code, record->code_size, &decoded) ||
	    decoded.info.meta.category != ZYDIS_CATEGORY_COND_BR)
		return 0;
	goes_by_rcx = decoded.info.opcode >> 4 == 0xe;
	return 2 * (goes_by_rcx ? regs[RCX] : regs[EFLAGS] & ARITHMETIC_FLAGS) + 1;
}
