// SPDX-License-Identifier: GPL-2.0
/* Instructions that an owner carries out: their marks, and the registers that it may set. */

#include <asm/insn.h>

#include "arch/arch.h"
#include "base/usercode.h"

#define MARK_OFFSET 2
#define TOP_BYTE_OF_MRS 0xd5
#define INDEX_OF(reg) (offsetof(struct user_pt_regs, reg) / sizeof(u64))
#define CONDITION_FLAGS (PSR_N_BIT | PSR_Z_BIT | PSR_C_BIT | PSR_V_BIT)

bool ibudget_arch_takes_mark(unsigned long address, u8 next)
{
	return address % AARCH64_INSN_SIZE == MARK_OFFSET && next == TOP_BYTE_OF_MRS;
}

bool ibudget_arch_is_marked(unsigned long pc)
{
	u8 code[IBUDGET_MARK_CONTEXT];

	return ibudget_usercode_read(pc + MARK_OFFSET, code, sizeof(code)) &&
	       code[0] == IBUDGET_MARKED_BYTE && ibudget_arch_takes_mark(pc + MARK_OFFSET, code[1]);
}

bool ibudget_arch_may_set_regs(const struct ibudget_registers *set)
{
	return !(set->mask & ~GENMASK_ULL(INDEX_OF(pstate), 0)) &&
	       (!(set->mask & BIT_ULL(INDEX_OF(pc))) || set->values[INDEX_OF(pc)] < TASK_SIZE_64);
}

void ibudget_arch_set_regs(struct pt_regs *regs, const struct ibudget_registers *set)
{
	unsigned long pstate = regs->pstate, mask = set->mask, index;

	for_each_set_bit(index, &mask, sizeof(regs->user_regs) / sizeof(u64))
		((u64 *)&regs->user_regs)[index] = set->values[index];
	/* The thread has not come to its new instruction by an indirect branch. */
	regs->pstate =
		(pstate & ~(CONDITION_FLAGS | PSR_BTYPE_MASK)) | (regs->pstate & CONDITION_FLAGS);
	/* No value is to pass for the result of a call that restarts. */
	forget_syscall(regs);
}
