/* SPDX-License-Identifier: GPL-2.0 */
/* What each architecture provides. It all acts on the current thread, unless it is handed a task. */
#ifndef IBUDGET_ARCH_H
#define IBUDGET_ARCH_H

#include <linux/ptrace.h>
#include <asm/syscall.h>

#include "base/breakpoint.h"
#include "compat/task.h"
#include "core/budget.h"
#ifdef CONFIG_X86
#include "arch/x86/state.h"
#else
#include "arch/arm64/state.h"
#endif

/*
 * Sleeps. Make the thread come back after its next instruction, and return IBUDGET_NOT_YET; or carry
 * that instruction out here. Owns the breakpoints until the step ends.
 */
struct ibudget_stride ibudget_step_begin(struct ibudget_step *step, struct ibudget_breakpoints *bps,
					 const struct ibudget_budget *b);
/* In the trap of a step that is active, which this ends. */
struct ibudget_stride ibudget_step_trapped(struct ibudget_step *step);
/*
 * In the trap of a step of ours, behind @last: the common case of ibudget_step_begin(). Returns
 * IBUDGET_UNKNOWN, with nothing done, if that is needed. @staged is the log's next record, or NULL.
 */
struct ibudget_stride ibudget_step_continue(struct ibudget_step *step,
					    const struct ibudget_breakpoints *bps,
					    enum ibudget_progress last,
					    const struct ibudget_record *staged);
/* Any context but NMI. Take every sign of the step, if there is one, out of the registers. */
struct ibudget_stride ibudget_step_end(struct ibudget_step *step);
/* Does not sleep. The kernel moves the thread, perhaps in mid-step. The pc may be either. */
struct ibudget_stride ibudget_step_divert(struct ibudget_step *step, unsigned long from,
					  unsigned long to, struct ibudget_record *staged);
/* Sleeps. Finish whatever a step trap could not do without sleeping. */
void ibudget_step_tidy(struct ibudget_step *step);
/* Let the thread go on at full speed, even from a breakpoint; false if a step must come first. */
bool ibudget_step_let_run(struct ibudget_step *step, const struct ibudget_budget *b,
			  bool on_breakpoint);

/* Sleeps. Kick the thread before it can run any instruction, if possible. */
bool ibudget_arch_guard(struct ibudget_breakpoints *bps);
/* Sleeps. Place breakpoints that fire at @sites, whatever comes in front of them. */
bool ibudget_arch_watch(struct ibudget_breakpoints *bps, const struct ibudget_sites *sites);

/* In the trap of a breakpoint: whether a mere return has the instruction run, with no second hit. */
bool ibudget_arch_can_pass(struct pt_regs *regs);
/* After such a return: whether that instruction has yet to complete, if the pc is the same. */
bool ibudget_arch_is_behind_hit(struct pt_regs *regs);

/* With interrupts off. Whether irq_work's is now sure to come before the next user instruction. */
bool ibudget_arch_hasten_irq_work(void);

bool ibudget_arch_task_is_32bit(struct task_struct *task);
/* In a system call: the instruction that made the call. */
unsigned long ibudget_arch_syscall_pc(struct pt_regs *regs);
/* Fail the call that is to be restarted with EINTR. Returns false if it is too late for that. */
bool ibudget_arch_interrupt_syscall(struct pt_regs *regs);
/* Whether this may be where a tracer stops the thread on its way into a system call. */
bool ibudget_arch_at_traced_entry(struct pt_regs *regs);
/* At sys_enter: make no call, and leave the thread in front of the instruction. */
void ibudget_arch_undo_syscall(struct pt_regs *regs, long nr);
/* After that: go past the instruction, as if the call had returned @result. */
void ibudget_arch_return_from_syscall(struct pt_regs *regs, long result);
/* Sleeps. False if the instruction at @pc is known not to make a system call of the native ABI. */
bool ibudget_arch_may_be_syscall(unsigned long pc);
/* The registers of the call at ibudget_arch_next_pc(). */
void ibudget_arch_get_next_syscall(struct pt_regs *regs, struct ibudget_substitute *call);
void ibudget_arch_set_next_syscall(struct pt_regs *regs, const struct ibudget_substitute *call);
/* Behind a call: as if @call had been made, and had returned the same. */
void ibudget_arch_set_last_syscall(struct pt_regs *regs, const struct ibudget_substitute *call);
void ibudget_arch_save_regs(struct pt_regs *regs, u64 out[IBUDGET_NR_REGS]);
/* Fill in the code at record->pc. Returns false if there may be more to get by sleeping. */
bool ibudget_arch_copy_code(struct ibudget_record *record, bool may_sleep);

/* A mark is told by its own byte and the next. */
#define IBUDGET_MARK_CONTEXT 2
/* Whether the byte at @address can be a mark's, going by the @next. */
bool ibudget_arch_takes_mark(unsigned long address, u8 next);
/* Sleeps. Whether the instruction at @pc has a mark. */
bool ibudget_arch_is_marked(unsigned long pc);
bool ibudget_arch_may_set_regs(const struct ibudget_registers *set);
void ibudget_arch_set_regs(struct pt_regs *regs, const struct ibudget_registers *set);

static inline bool ibudget_arch_restart_is_pending(struct pt_regs *regs)
{
	return syscall_get_nr(current, regs) != -1 &&
	       ibudget_is_restart_code(syscall_get_error(current, regs));
}

/* The next instruction, allowing for a system call that the kernel is about to restart. */
static inline unsigned long ibudget_arch_next_pc(struct pt_regs *regs)
{
	return ibudget_arch_restart_is_pending(regs) ? ibudget_arch_syscall_pc(regs) :
						       instruction_pointer(regs);
}

static inline bool ibudget_arch_debugger_is_stepping(void)
{
	return test_thread_flag(TIF_SINGLESTEP);
}

#endif
