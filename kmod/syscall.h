/* SPDX-License-Identifier: GPL-2.0 */
/*
 * System calls that the owner has a say in, by rules that name their numbers.
 *
 * An intercepted call is undone at its entry, which leaves the thread held in front of it. The
 * owner then lets it run, returns from it, or substitutes another. A substitute goes into the
 * registers before the thread enters the kernel, so no call gets past seccomp.
 */
#ifndef IBUDGET_SYSCALL_H
#define IBUDGET_SYSCALL_H

#include <linux/ibudget.h>
#include <linux/ptrace.h>

struct ibudget_order;
struct ibudget_thread;

/* The latest call of a thread that takes turns, or the latest that has a rule. */
struct ibudget_syscall {
	struct ibudget_substitute own;
	unsigned long pc;
	bool entered; /* sys_enter has seen the call in progress */
	bool behind; /* and the thread is to be held behind it */
	bool offered; /* the thread's latest stop is in front of this call */
	bool pass; /* let the call at @pc through, if it is the next */

	struct ibudget_substitute substitute;
	struct ibudget_substitute saved; /* the registers that it has displaced */
	long timeout_result;
	bool substituted; /* @substitute is due, also each time that the call is restarted */
	bool patched; /* it is in the registers */
	bool running; /* and has passed sys_enter */
	bool timed_out; /* set by the owner, under t->lock */
};

/* In the thread's tracepoints. */
bool ibudget_syscall_enter(struct ibudget_thread *t, struct pt_regs *regs, long nr);
void ibudget_syscall_exit(struct ibudget_thread *t, struct pt_regs *regs);
void ibudget_syscall_unpatch(struct ibudget_syscall *call, unsigned long next_pc);
void ibudget_syscall_rolled_back(struct ibudget_syscall *call);
void ibudget_syscall_forked(const struct ibudget_syscall *call, struct task_struct *child);
void ibudget_syscall_diverted(struct ibudget_syscall *call);
void ibudget_syscall_abandon(struct ibudget_syscall *call);

/* Under t->lock. */
int ibudget_syscall_check(struct ibudget_thread *t, enum ibudget_call call);
void ibudget_syscall_decide(struct ibudget_thread *t, const struct ibudget_order *order);
bool ibudget_syscall_settle(struct ibudget_syscall *call);
void ibudget_syscall_patch(struct ibudget_thread *t);
int ibudget_syscall_time_out(struct ibudget_thread *t);
int ibudget_syscall_fault(struct ibudget_thread *t);

void ibudget_syscall_interrupt(struct ibudget_thread *t);

#endif
