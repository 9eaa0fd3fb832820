// SPDX-License-Identifier: GPL-2.0
/*
 * What a thread's saved registers say of where it is. Unlike x86, arm64 moves the pc back to an
 * interrupted call before it looks for a signal, and forward again if a handler ends the call.
 */

#include <linux/compat.h>
#include <linux/sched/task_stack.h>
#include <asm/debug-monitors.h>
#include <asm/insn.h>

#include "arch.h"
#include "regs.h"

bool ibudget_restart_is_pending(struct pt_regs *regs)
{
	return in_syscall(regs) && ibudget_is_restart_code(regs->regs[0]);
}

/* Also true behind a call that has returned its first argument: callers know of a new entry. */
bool ibudget_arch_at_traced_entry(struct pt_regs *regs)
{
	return current->ptrace && in_syscall(regs) && regs->regs[0] == regs->orig_x0;
}

bool ibudget_arch_task_is_32bit(struct task_struct *task)
{
	return is_compat_thread(task_thread_info(task));
}

unsigned long ibudget_arch_syscall_pc(struct pt_regs *regs)
{
	return regs->pc - AARCH64_INSN_SIZE;
}

unsigned long ibudget_arch_next_pc(struct pt_regs *regs)
{
	return ibudget_restart_is_pending(regs) ? ibudget_arch_syscall_pc(regs) : regs->pc;
}

unsigned long ibudget_arch_interrupted_pc(struct pt_regs *regs)
{
	return ibudget_arch_next_pc(regs);
}

bool ibudget_arch_debugger_is_stepping(void)
{
	return test_thread_flag(TIF_SINGLESTEP);
}

bool ibudget_arch_interrupt_syscall(struct pt_regs *regs)
{
	regs->pc = ibudget_arch_next_pc(regs);
	ibudget_arch_return_from_syscall(regs, -EINTR);
	return true;
}

void ibudget_arch_undo_syscall(struct pt_regs *regs, long nr)
{
	forget_syscall(regs);
	regs->pc -= AARCH64_INSN_SIZE;
}

void ibudget_arch_return_from_syscall(struct pt_regs *regs, long result)
{
	regs->regs[0] = result;
	regs->pc += AARCH64_INSN_SIZE;
}

/* x8 keeps the program's number, which is what a restart goes by. */
void ibudget_arch_set_syscall(struct pt_regs *regs, long nr, const u64 args[IBUDGET_NR_ARGS])
{
	regs->syscallno = nr;
	regs->orig_x0 = args[0];
	memcpy(regs->regs, args, IBUDGET_NR_ARGS * sizeof(args[0]));
}

void ibudget_arch_save_regs(struct pt_regs *regs, u64 out[IBUDGET_NR_REGS])
{
	struct user_pt_regs *user = (struct user_pt_regs *)out;

	BUILD_BUG_ON(sizeof(*user) >= IBUDGET_NR_REGS * sizeof(u64));
	*user = regs->user_regs;
	if (ibudget_restart_is_pending(regs)) {
		user->pc = ibudget_arch_syscall_pc(regs);
		user->regs[0] = regs->orig_x0;
	}
	user->pstate &= ~DBG_SPSR_SS;
	out[sizeof(*user) / sizeof(u64)] = read_sysreg(tpidr_el0);
}
