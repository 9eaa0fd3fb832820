/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What each directory under arch/ provides. Everything here acts on the current thread, unless it
 * is handed a task.
 */
#ifndef IBUDGET_ARCH_H
#define IBUDGET_ARCH_H

#include <linux/ptrace.h>

#include "machine.h"
#include "step.h" /* struct ibudget_step, and IBUDGET_BREAKPOINT_LEN, _ALIGN and _SI_CODE */

struct ibudget_sites;
struct ibudget_thread;

/* At load, which fails if the kernel lacks what stepping needs, and at unload. */
int ibudget_arch_init(void);
void ibudget_arch_exit(void);

/*
 * Start and stop catching step traps and breakpoint instructions, which go to
 * ibudget_run_stepped() and ibudget_hooks_breakpoint(). Both sleep.
 */
int ibudget_arch_hook(void);
void ibudget_arch_unhook(void);

/*
 * Sleeps, under t->lock. Make the thread come back after its next instruction, and return
 * IBUDGET_NOT_YET; or carry that instruction out here. Owns the breakpoints until the step ends.
 */
enum ibudget_progress ibudget_step_begin(struct ibudget_thread *t);
/* Any context but NMI. Take every sign of the step, if there is one, out of the registers. */
enum ibudget_progress ibudget_step_end(struct ibudget_thread *t);
/* Does not sleep. The kernel moves the thread, perhaps in mid-step. The pc may be either. */
void ibudget_step_divert(struct ibudget_thread *t, unsigned long from, unsigned long to);
/* Sleeps. Finish whatever a step trap could not do without sleeping. */
void ibudget_step_tidy(struct ibudget_thread *t);

/* Sleeps, under t->lock. Call the thread back before it can run any instruction, if possible. */
bool ibudget_arch_guard(struct ibudget_thread *t);
/* Sleeps. Add what it takes for a breakpoint at @pc to fire, whatever comes in front of it. */
void ibudget_arch_add_shadows(struct ibudget_sites *sites, unsigned long pc);
/* Sleeps. Add at most one site, which helps if the code in front of @pc is written later. */
void ibudget_arch_add_later_shadow(struct ibudget_sites *sites, unsigned long pc);
/* Let the thread go on at full speed, even from a breakpoint; false if a step must come first. */
bool ibudget_arch_let_run(struct ibudget_thread *t, bool on_breakpoint);

/* With interrupts off. Whether irq_work's is now sure to come before the next user instruction. */
bool ibudget_arch_hasten_irq_work(void);

/* Any context. Whether a uprobe may have run code of @task's with no other sign of it. */
bool ibudget_arch_has_hit_uprobe(struct task_struct *task);
bool ibudget_arch_task_is_32bit(struct task_struct *task);
/* The next instruction, allowing for a system call that the kernel is about to restart. */
unsigned long ibudget_arch_next_pc(struct pt_regs *regs);
/* Behind an interrupted call: the pc that a tracer would see as the signal is delivered. */
unsigned long ibudget_arch_interrupted_pc(struct pt_regs *regs);
/* In a system call: the instruction that made the call. */
unsigned long ibudget_arch_syscall_pc(struct pt_regs *regs);
/* Fail the call that is to be restarted with EINTR. Returns false if it is too late for that. */
bool ibudget_arch_interrupt_syscall(struct pt_regs *regs);
bool ibudget_arch_debugger_is_stepping(void);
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

static inline bool ibudget_is_restart_code(long error)
{
	return error == -ERESTARTSYS || error == -ERESTARTNOINTR || error == -ERESTARTNOHAND ||
	       error == -ERESTART_RESTARTBLOCK;
}

#endif
