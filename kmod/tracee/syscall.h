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

#include "arch/arch.h"

/* IBUDGET_RULE_*, by number. Read and written with no lock. */
struct ibudget_rules {
	bool any_behind;
	u8 in_front[IBUDGET_NR_SYSCALLS];
	u8 behind[IBUDGET_NR_SYSCALLS];
};

/* The latest call of a thread that takes turns, or the latest that has a rule. */
struct ibudget_syscall {
	const struct ibudget_rules *rules;
	const struct ibudget_budget *budget;
	struct ibudget_substitute own;
	unsigned long pc;
	bool entered; /* sys_enter has seen the call in progress */
	bool behind; /* and the thread is to be held behind it */
	bool pass; /* let the call at @pc through, if it is the next */
	u32 flags; /* of the request that has decided it */
	struct ibudget_sets sets;

	struct ibudget_substitute substitute;
	struct ibudget_substitute saved; /* the registers that it has displaced */
	long timeout_result;
	bool substituted; /* @substitute is due, also each time that the call is restarted */
	bool patched; /* it is in the registers */
	bool running; /* and has passed sys_enter */
	bool timed_out; /* set by the owner */

	bool seen_outside; /* of any call, under a tracer that has had no stop to change that */
	unsigned long lookalike_pc; /* where its registers then passed for an entry's, or 0 */
};

int ibudget_rules_set(struct ibudget_rules *rules, const struct ibudget_intercept *intercept);

/* In the thread's probes. */
bool ibudget_syscall_enter(struct ibudget_syscall *call, struct pt_regs *regs, long nr);
void ibudget_syscall_exit(struct ibudget_syscall *call, struct pt_regs *regs,
			  struct ibudget_sysexit *exit);
void ibudget_syscall_unpatch(struct ibudget_syscall *call, unsigned long next_pc);
void ibudget_syscall_rolled_back(struct ibudget_syscall *call);
void ibudget_syscall_forked(const struct ibudget_syscall *call, struct task_struct *child);
void ibudget_syscall_diverted(struct ibudget_syscall *call);
void ibudget_syscall_abandon(struct ibudget_syscall *call);

/* In the thread, as it plans. */
bool ibudget_syscall_settle(struct ibudget_syscall *call);
bool ibudget_syscall_decide(struct ibudget_syscall *call,
			    const struct ibudget_pending_request *request);
void ibudget_syscall_patch(struct ibudget_syscall *call);

/*
 * In the thread. A tracer's stop on the way into a call runs task work ahead of sys_enter, and a call
 * that has returned can leave the same registers. These tell the two apart with no counter.
 */
void ibudget_syscall_note_outside(struct ibudget_syscall *call);
void ibudget_syscall_note_stop(struct ibudget_syscall *call);
bool ibudget_syscall_is_new_entry(const struct ibudget_syscall *call);

/* In the owner. The last two are kept apart from planning by the caller. */
void ibudget_syscall_interrupt(struct ibudget_syscall *call, struct task_struct *task);
int ibudget_syscall_time_out(struct ibudget_syscall *call, struct task_struct *task);
int ibudget_syscall_fault(struct ibudget_syscall *call, struct task_struct *task);

/* If not, the tracepoints can leave out ibudget_syscall_enter() and ibudget_syscall_exit(). */
static inline bool ibudget_syscall_matters(const struct ibudget_syscall *call)
{
	return call->budget->takes_turns || READ_ONCE(call->rules->any_behind) || call->entered;
}

#endif
