// SPDX-License-Identifier: GPL-2.0
/*
 * What a thread's saved registers say of where it is. Unlike x86, arm64 moves the pc back to an
 * interrupted call before it looks for a signal, and forward again if a handler ends the call.
 */

#include <linux/compat.h>
#include <linux/sched/task_stack.h>
#include <asm/debug-monitors.h>
#include <asm/insn.h>

#include "arch/arch.h"
#include "base/usercode.h"

#define NUMBER_REG 8

/* Also true behind a call that has returned its first argument: callers know of a new entry. */
bool ibudget_arch_at_traced_entry(struct pt_regs *regs)
{
	return READ_ONCE(current->ptrace) && in_syscall(regs) && regs->regs[0] == regs->orig_x0;
}

bool ibudget_arch_task_is_32bit(struct task_struct *task)
{
	return is_compat_thread(task_thread_info(task));
}

unsigned long ibudget_arch_syscall_pc(struct pt_regs *regs)
{
	return regs->pc - AARCH64_INSN_SIZE;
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

bool ibudget_arch_may_be_syscall(unsigned long pc)
{
	__le32 word;

	return !ibudget_usercode_read(pc, &word, sizeof(word)) ||
	       aarch64_insn_is_svc(le32_to_cpu(word));
}

/* The result takes its place, and the kernel restarts a call by copying it back. */
static u64 *next_first_arg(struct pt_regs *regs)
{
	return ibudget_arch_restart_is_pending(regs) ? &regs->orig_x0 : &regs->regs[0];
}

static void set_all_but_first_arg(struct pt_regs *regs, const struct ibudget_substitute *call)
{
	regs->regs[NUMBER_REG] = call->nr;
	memcpy(&regs->regs[1], &call->args[1], sizeof(call->args) - sizeof(call->args[0]));
}

void ibudget_arch_get_next_syscall(struct pt_regs *regs, struct ibudget_substitute *call)
{
	call->nr = regs->regs[NUMBER_REG];
	memcpy(call->args, regs->regs, sizeof(call->args));
	call->args[0] = *next_first_arg(regs);
}

void ibudget_arch_set_next_syscall(struct pt_regs *regs, const struct ibudget_substitute *call)
{
	*next_first_arg(regs) = call->args[0];
	set_all_but_first_arg(regs, call);
}

void ibudget_arch_set_last_syscall(struct pt_regs *regs, const struct ibudget_substitute *call)
{
	regs->syscallno = call->nr;
	regs->orig_x0 = call->args[0];
	set_all_but_first_arg(regs, call);
}

void ibudget_arch_save_regs(struct pt_regs *regs, u64 out[IBUDGET_NR_REGS])
{
	struct user_pt_regs *user = (struct user_pt_regs *)out;

	BUILD_BUG_ON(sizeof(*user) >= IBUDGET_NR_REGS * sizeof(u64));
	*user = regs->user_regs;
	if (ibudget_arch_restart_is_pending(regs)) {
		user->pc = ibudget_arch_syscall_pc(regs);
		user->regs[0] = regs->orig_x0;
	}
	user->pstate &= ~DBG_SPSR_SS;
	out[sizeof(*user) / sizeof(u64)] = read_sysreg(tpidr_el0);
}

/* The GIC's pending interrupts are its driver's secret. */
bool ibudget_arch_hasten_irq_work(void)
{
	return false;
}
