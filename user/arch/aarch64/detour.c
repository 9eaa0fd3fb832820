// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "arch/aarch64/instruction.h"
#include "arch/detour.h"

bool arch_redirect_call(pid_t tid, struct user_regs_struct *regs,
			const struct ibudget_substitute *call)
{
	int nr = (int)call->nr;

	memcpy(regs->regs, call->args, sizeof(call->args));
	return !ptrace(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL,
		       &(struct iovec){ &nr, sizeof(nr) });
}

void arch_rewind_call(struct user_regs_struct *regs)
{
	regs->pc -= A64_LENGTH;
}

void arch_rewind_if_cut(struct user_regs_struct *regs, uint64_t first_arg)
{
	if ((long)regs->regs[0] != -EINTR)
		return;
	regs->regs[0] = first_arg;
	arch_rewind_call(regs);
}
