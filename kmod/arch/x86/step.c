// SPDX-License-Identifier: GPL-2.0
/*
 * Stepping with the trap flag. Each instruction is classified before it runs, and the flag is ours
 * only from then until the thread next enters the kernel, so signal frames, children and debuggers
 * never see it. Where the program or its debugger has the flag set, we count their traps and pass
 * them on.
 */

#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "arch/x86/code.h"
#include "arch/x86/fred.h"
#include "base/usercode.h"

/* A breakpoint costs about as much as this many traps. */
#define MAX_STEPPED_LAPS 16

static unsigned long end_pc(const struct ibudget_step *step)
{
	return step->pc + step->insn.length;
}

static bool has_foreign_trap_flag(const struct pt_regs *regs)
{
	return regs->flags & X86_EFLAGS_TF;
}

static void activate(struct ibudget_step *step, struct pt_regs *regs, bool with_trap_flag)
{
	step->active = true;
	step->our_trap_flag = with_trap_flag && !has_foreign_trap_flag(regs);
	if (step->our_trap_flag)
		regs->flags |= X86_EFLAGS_TF;
	step->trap_comes_first = ibudget_fred_prepare_step(regs, step->our_trap_flag);
}

static bool is_long_rep(const struct ibudget_step *step, const struct pt_regs *regs)
{
	return step->insn.kind == IBUDGET_INSN_REP && regs->cx > MAX_STEPPED_LAPS &&
	       !has_foreign_trap_flag(regs);
}

/*
 * pause does nothing, and nor does loading ss with the value that it has. Skipping the first is a
 * quirk for QEMU, which raises no trap behind it.
 */
static bool can_skip(const struct ibudget_step *step, struct pt_regs *regs)
{
	u16 selector;

	if (step->insn.kind == IBUDGET_INSN_MOV_SS) {
		if (!ibudget_code_read_selector(regs, &step->insn, &selector) ||
		    selector != (u16)regs->ss)
			return false;
	} else if (step->insn.kind != IBUDGET_INSN_PAUSE || has_foreign_trap_flag(regs)) {
		return false;
	}
	/* A signal, or a system call that a tracer has stopped at its entry, may come first. */
	return !task_sigpending(current) && !ibudget_arch_at_traced_entry(regs) &&
	       ibudget_usercode_is(step->pc, step->insn.length, IBUDGET_PAGE_EXECUTABLE);
}

static bool may_raise_no_trap(const struct ibudget_step *step)
{
	return step->insn.kind == IBUDGET_INSN_PAUSE || step->insn.kind == IBUDGET_INSN_CPUID;
}

/* Returns whether a breakpoint behind the instruction will end its step. */
static bool break_behind(struct ibudget_step *step, struct ibudget_breakpoints *bps,
			 struct pt_regs *regs)
{
	if (is_long_rep(step, regs) || may_raise_no_trap(step))
		return ibudget_breakpoints_set(bps, end_pc(step));
	if (ibudget_shadow_is_emulated(&step->insn)) {
		if (ibudget_shadow_break_behind(bps, end_pc(step)))
			return true;
		step->insn.kind = IBUDGET_INSN_OPAQUE;
	}
	ibudget_breakpoints_clear(bps);
	return false;
}

struct ibudget_stride ibudget_step_begin(struct ibudget_step *step, struct ibudget_breakpoints *bps,
					 const struct ibudget_budget *b)
{
	struct pt_regs *regs = current_pt_regs();
	bool has_breakpoint;

	step->pc = ibudget_arch_next_pc(regs);
	step->restart = ibudget_arch_restart_is_pending(regs);
	ibudget_code_read(step->pc, &step->insn);
	if (!step->restart && can_skip(step, regs)) {
		regs->ip = end_pc(step);
		return ibudget_stride(IBUDGET_RETIRED);
	}

	has_breakpoint = break_behind(step, bps, regs);
	activate(step, regs, !(has_breakpoint && is_long_rep(step, regs)));
	return ibudget_stride(IBUDGET_NOT_YET);
}

struct ibudget_stride ibudget_step_divert(struct ibudget_step *step, unsigned long from,
					  unsigned long to, struct ibudget_record *staged)
{
	struct pt_regs *regs = current_pt_regs();

	/* It was meant for the old instruction, and would hide a stop point on the new one. */
	regs->flags &= ~X86_EFLAGS_RF;
	if (!step->active || from != step->pc)
		return ibudget_stride(IBUDGET_NOT_YET);
	step->pc = to;
	if (!ibudget_code_peek(to, &step->insn) || ibudget_shadow_is_emulated(&step->insn))
		step->insn.kind = IBUDGET_INSN_OPAQUE;
	if (staged) {
		staged->pc = to;
		if (!ibudget_arch_copy_code(staged, false))
			staged->code_size = 0;
	}
	/* A long rep had only a breakpoint behind it. */
	if (!step->our_trap_flag)
		activate(step, regs, true);
	return ibudget_stride(IBUDGET_NOT_YET);
}

/* The thread is in the kernel, and no trap has said that the instruction is done. */
static enum ibudget_progress progress_without_trap(struct ibudget_step *step, struct pt_regs *regs)
{
	if (regs->ip == step->pc || (step->restart && ibudget_arch_restart_is_pending(regs)))
		return IBUDGET_NOT_YET;
	if (regs->ip != end_pc(step))
		return IBUDGET_UNKNOWN;

	switch (step->insn.kind) {
	case IBUDGET_INSN_SYSCALL:
		return IBUDGET_IN_SYSCALL;
	case IBUDGET_INSN_REP:
	case IBUDGET_INSN_PAUSE:
	case IBUDGET_INSN_CPUID:
	case IBUDGET_INSN_EMULATED:
		/* Left by our breakpoint. */
		regs->flags &= ~X86_EFLAGS_RF;
		/* What the kernel has carried out is no user instruction, to a counter or to us. */
		return step->insn.kind == IBUDGET_INSN_EMULATED ? IBUDGET_NOT_YET : IBUDGET_RETIRED;
	case IBUDGET_INSN_RAISE:
		return IBUDGET_RETIRED;
	default:
		return IBUDGET_UNKNOWN;
	}
}

struct ibudget_stride ibudget_step_end(struct ibudget_step *step)
{
	struct pt_regs *regs = current_pt_regs();
	enum ibudget_progress progress;

	if (!step->active)
		return ibudget_stride(IBUDGET_NOT_YET);
	step->active = false;
	progress = progress_without_trap(step, regs);
	if (step->our_trap_flag) {
		/* syscall copies the flags to r11; int 0x80 does not. */
		if (progress == IBUDGET_IN_SYSCALL && !in_ia32_syscall())
			regs->r11 &= ~X86_EFLAGS_TF;
		regs->flags &= ~X86_EFLAGS_TF;
	}
	return ibudget_stride(progress);
}

/* The flag is bit 0 of the second byte, whatever the size of the push. */
static void hide_pushed_trap_flag(struct ibudget_step *step)
{
	u8 __user *address = step->pushed_trap_flag;
	u8 byte;

	if (!get_user(byte, address) && !put_user(byte & ~(X86_EFLAGS_TF >> 8), address))
		step->pushed_trap_flag = NULL;
}

void ibudget_step_tidy(struct ibudget_step *step)
{
	if (!step->pushed_trap_flag)
		return;
	might_sleep();
	if (!(current->flags & PF_EXITING))
		hide_pushed_trap_flag(step);
	step->pushed_trap_flag = NULL;
}

static enum ibudget_progress progress_at_trap(struct ibudget_step *step, struct pt_regs *regs)
{
	switch (step->insn.kind) {
	case IBUDGET_INSN_PLAIN:
	case IBUDGET_INSN_POPF:
		return IBUDGET_RETIRED;
	case IBUDGET_INSN_REP:
		if (regs->ip == step->pc)
			return IBUDGET_NOT_YET;
		fallthrough;
	case IBUDGET_INSN_PUSHF:
	case IBUDGET_INSN_PAUSE:
	case IBUDGET_INSN_CPUID:
	case IBUDGET_INSN_EMULATED:
	case IBUDGET_INSN_RAISE:
		return regs->ip == end_pc(step) ? IBUDGET_RETIRED : IBUDGET_UNKNOWN;
	default:
		return IBUDGET_UNKNOWN;
	}
}

struct ibudget_stride ibudget_step_trapped(struct ibudget_step *step)
{
	struct pt_regs *regs = current_pt_regs();
	struct ibudget_stride stride;

	step->active = false;
	if (step->trap_comes_first && regs->ip == step->pc)
		return ibudget_stride(IBUDGET_NOT_YET);
	stride = ibudget_stride(progress_at_trap(step, regs));
	if (stride.progress == IBUDGET_RETIRED && step->insn.is_branch)
		stride = ibudget_branch_stride(regs->ip);
	stride.trapped = true;
	if (!step->our_trap_flag || step->insn.kind == IBUDGET_INSN_POPF)
		return stride;
	regs->flags &= ~X86_EFLAGS_TF;
	if (step->insn.kind == IBUDGET_INSN_PUSHF && stride.progress == IBUDGET_RETIRED) {
		step->pushed_trap_flag = (u8 __user *)regs->sp + 1;
		pagefault_disable();
		hide_pushed_trap_flag(step);
		pagefault_enable();
	}
	return stride;
}

struct ibudget_stride ibudget_step_continue(struct ibudget_step *step,
					    const struct ibudget_breakpoints *bps,
					    enum ibudget_progress last,
					    const struct ibudget_record *staged)
{
	/* An instruction has just run on this page, so a pause on it could run too. */
	unsigned long executable_page = step->pc & PAGE_MASK;
	struct pt_regs *regs = current_pt_regs();

	if (step->pushed_trap_flag || bps->count || !user_64bit_mode(regs) ||
	    has_foreign_trap_flag(regs))
		return ibudget_stride(IBUDGET_UNKNOWN);
	/* Otherwise it was a lap of a rep, for which there was no breakpoint to spare. */
	if (last == IBUDGET_RETIRED) {
		step->restart = false;
		step->pc = regs->ip;
		if (staged)
			ibudget_insn_classify(staged->code, staged->code_size, &step->insn);
		else if (!ibudget_code_peek(step->pc, &step->insn))
			return ibudget_stride(IBUDGET_UNKNOWN);
		if (step->insn.kind == IBUDGET_INSN_PAUSE && step->pc >= executable_page &&
		    end_pc(step) <= executable_page + PAGE_SIZE) {
			regs->ip = end_pc(step);
			return ibudget_stride(IBUDGET_RETIRED);
		}
		if (is_long_rep(step, regs) || may_raise_no_trap(step) ||
		    step->insn.kind == IBUDGET_INSN_EMULATED ||
		    step->insn.kind == IBUDGET_INSN_MOV_SS)
			return ibudget_stride(IBUDGET_UNKNOWN);
	}
	activate(step, regs, true);
	return ibudget_stride(IBUDGET_NOT_YET);
}

bool ibudget_step_let_run(struct ibudget_step *step, const struct ibudget_budget *b,
			  bool on_breakpoint)
{
	struct pt_regs *regs = current_pt_regs();
	struct ibudget_insn insn;

	if (ibudget_budget_watches(b)) {
		ibudget_code_read(ibudget_arch_next_pc(regs), &insn);
		if (insn.kind == IBUDGET_INSN_MOV_SS)
			return false;
	}
	if (on_breakpoint)
		regs->flags |= X86_EFLAGS_RF;
	return true;
}

/* The kernel sets the resume flag. Not every CPU keeps that through the laps of a rep. */
bool ibudget_arch_can_pass(struct pt_regs *regs)
{
	struct ibudget_insn insn;

	return user_64bit_mode(regs) && ibudget_code_peek(regs->ip, &insn) &&
	       insn.kind == IBUDGET_INSN_PLAIN;
}

bool ibudget_arch_is_behind_hit(struct pt_regs *regs)
{
	return regs->flags & X86_EFLAGS_RF;
}

bool ibudget_arch_guard(struct ibudget_breakpoints *bps)
{
	struct pt_regs *regs = current_pt_regs();

	regs->flags &= ~X86_EFLAGS_RF;
	return ibudget_breakpoints_set(bps, ibudget_arch_next_pc(regs));
}
