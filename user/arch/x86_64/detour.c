// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "arch/detour.h"
#include "arch/x86_64/instruction.h"
#include "base/util.h"

bool arch_redirect_call(pid_t tid __always_unused, struct user_regs_struct *regs,
			const struct ibudget_substitute *call)
{
	regs->orig_rax = call->nr;
	regs->rdi = call->args[0];
	regs->rsi = call->args[1];
	regs->rdx = call->args[2];
	regs->r10 = call->args[3];
	regs->r8 = call->args[4];
	regs->r9 = call->args[5];
	return true;
}

void arch_rewind_call(struct user_regs_struct *regs)
{
	regs->rip -= SYSCALL_LENGTH;
	regs->rax = regs->orig_rax;
	regs->orig_rax = -1;
}

void arch_rewind_if_cut(struct user_regs_struct *regs, uint64_t first_arg __always_unused)
{
	if ((long)regs->rax == -EINTR && (long)regs->orig_rax >= 0)
		arch_rewind_call(regs);
}
