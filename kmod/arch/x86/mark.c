// SPDX-License-Identifier: GPL-2.0
/* Instructions that an owner carries out: their marks, and the registers that it may set. */

#include <linux/mm.h>

#include "arch/arch.h"
#include "base/usercode.h"

#define INDEX_OF(reg) (offsetof(struct pt_regs, reg) / sizeof(long))
#define ARITHMETIC_FLAGS                                                                           \
	(X86_EFLAGS_CF | X86_EFLAGS_PF | X86_EFLAGS_AF | X86_EFLAGS_ZF | X86_EFLAGS_SF |           \
	 X86_EFLAGS_OF)

/* In turn: xgetbv and rdtscp; rdtsc; cpuid; rdrand, rdseed and rdpid. */
bool ibudget_arch_takes_mark(unsigned long address, u8 next)
{
	return next == 0x01 || next == 0x31 || next == 0xa2 || next == 0xc7;
}

/* Only those that these instructions have. */
static bool is_prefix(u8 byte)
{
	return byte == 0x66 || byte == 0xf3 || (byte & 0xf0) == 0x40;
}

bool ibudget_arch_is_marked(unsigned long pc)
{
	u8 code[IBUDGET_MARK_CONTEXT];

	for (unsigned long address = pc; address < pc + IBUDGET_MAX_INSN; address++) {
		if (!ibudget_usercode_read(address, code, sizeof(code)))
			return false;
		if (!is_prefix(code[0]))
			return code[0] == IBUDGET_MARKED_BYTE &&
			       ibudget_arch_takes_mark(address, code[1]);
	}
	return false;
}

bool ibudget_arch_may_set_regs(const struct ibudget_registers *set)
{
	u64 settable = GENMASK_ULL(INDEX_OF(di), 0) | BIT_ULL(INDEX_OF(ip)) |
		       BIT_ULL(INDEX_OF(flags)) | BIT_ULL(INDEX_OF(sp));

	return !(set->mask & ~settable) &&
	       (!(set->mask & BIT_ULL(INDEX_OF(ip))) || set->values[INDEX_OF(ip)] < TASK_SIZE_MAX);
}

void ibudget_arch_set_regs(struct pt_regs *regs, const struct ibudget_registers *set)
{
	unsigned long flags = regs->flags, mask = set->mask, index;

	for_each_set_bit(index, &mask, sizeof(*regs) / sizeof(long))
		((unsigned long *)regs)[index] = set->values[index];
	/* The resume flag was meant for the old instruction, and would hide a stop point. */
	regs->flags =
		(flags & ~(ARITHMETIC_FLAGS | X86_EFLAGS_RF)) | (regs->flags & ARITHMETIC_FLAGS);
	/* No value is to pass for the result of a call that restarts. */
	regs->orig_ax = -1;
}
