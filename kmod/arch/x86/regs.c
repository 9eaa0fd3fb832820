// SPDX-License-Identifier: GPL-2.0
/* What a thread's saved registers say of where it is. */

#include <linux/sched/task_stack.h>
#include <asm/fsgsbase.h>
#include <asm/user.h>

#include "arch/arch.h"
#include "arch/x86/fred.h"
#include "base/usercode.h"
#include "compat/version.h"

/* syscall and int 0x80 alike: the kernel restarts a call by moving the pc back this far. */
#define SYSCALL_LENGTH 2

bool ibudget_arch_at_traced_entry(struct pt_regs *regs)
{
	return READ_ONCE(current->ptrace) && syscall_get_nr(current, regs) != -1 &&
	       regs->ax == -ENOSYS;
}

bool ibudget_arch_task_is_32bit(struct task_struct *task)
{
	if (task == current)
		return !user_64bit_mode(current_pt_regs());
	/* Another task may be killed and lose its stack; it is asked again before it runs. */
	return test_tsk_thread_flag(task, TIF_ADDR32);
}

unsigned long ibudget_arch_syscall_pc(struct pt_regs *regs)
{
	return regs->ip - SYSCALL_LENGTH;
}

bool ibudget_arch_interrupt_syscall(struct pt_regs *regs)
{
	if (!ibudget_arch_restart_is_pending(regs))
		return false;
	regs->ax = -EINTR;
	return true;
}

void ibudget_arch_undo_syscall(struct pt_regs *regs, long nr)
{
	regs->orig_ax = -1;
	regs->ax = nr;
	regs->ip -= SYSCALL_LENGTH;
	ibudget_fred_unmark(regs);
}

/* rcx and r11 are as the undone instruction has left them. */
void ibudget_arch_return_from_syscall(struct pt_regs *regs, long result)
{
	regs->ax = result;
	regs->ip += SYSCALL_LENGTH;
	regs->flags &= ~X86_EFLAGS_RF;
}

bool ibudget_arch_may_be_syscall(unsigned long pc)
{
	u8 code[SYSCALL_LENGTH];

	return !ibudget_usercode_read(pc, code, sizeof(code)) ||
	       (code[0] == 0x0f && code[1] == 0x05);
}

/* The kernel restarts a call by copying its number back. */
static unsigned long *next_number(struct pt_regs *regs)
{
	return ibudget_arch_restart_is_pending(regs) ? &regs->orig_ax : &regs->ax;
}

static void set_args(struct pt_regs *regs, const u64 args[IBUDGET_NR_ARGS])
{
	regs->di = args[0];
	regs->si = args[1];
	regs->dx = args[2];
	regs->r10 = args[3];
	regs->r8 = args[4];
	regs->r9 = args[5];
}

void ibudget_arch_get_next_syscall(struct pt_regs *regs, struct ibudget_substitute *call)
{
	*call = (struct ibudget_substitute){
		.nr = *next_number(regs),
		.args = { regs->di, regs->si, regs->dx, regs->r10, regs->r8, regs->r9 },
	};
}

void ibudget_arch_set_next_syscall(struct pt_regs *regs, const struct ibudget_substitute *call)
{
	*next_number(regs) = call->nr;
	set_args(regs, call->args);
}

void ibudget_arch_set_last_syscall(struct pt_regs *regs, const struct ibudget_substitute *call)
{
	regs->orig_ax = call->nr;
	set_args(regs, call->args);
}

void ibudget_arch_save_regs(struct pt_regs *regs, u64 out[IBUDGET_NR_REGS])
{
	struct user_regs_struct *user = (struct user_regs_struct *)out;

	BUILD_BUG_ON(sizeof(*user) > IBUDGET_NR_REGS * sizeof(u64));
	/* The two structures have the same layout up to ss. */
	BUILD_BUG_ON(offsetof(struct user_regs_struct, fs_base) != sizeof(*regs));
	memcpy(out, regs, sizeof(*regs));
	user->cs = (u16)regs->cs;
	user->ss = (u16)regs->ss;
	/* Whether the resume flag is set depends on how the thread came to a stop. */
	user->flags &= ~X86_EFLAGS_RF;
	/* The CPU keeps this bit set. Older kernels leave it out in front of a new program. */
	user->flags |= X86_EFLAGS_FIXED;
	if (test_thread_flag(TIF_FORCED_TF))
		user->flags &= ~X86_EFLAGS_TF;
	user->fs_base = x86_fsbase_read_cpu();
	rdmsrq(MSR_KERNEL_GS_BASE, user->gs_base);
}
