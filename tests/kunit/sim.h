/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread and its counter, in miniature. The simulator calls the state machine where the probes
 * do, plans only when a probe would kick it, and judges each plan against a count of its own. It
 * reads nothing of the machine but its counts, and whether it wants a breakpoint at the anchor.
 */
#ifndef IBUDGET_SIM_H
#define IBUDGET_SIM_H

#include "core/budget.h"

#define SIM_ANCHOR 0x1000

enum sim_event {
	SIM_INSTRUCTION,
	SIM_INTERRUPT, /* an overflow, however early or late, or a signal with no handler */
	SIM_FAULT, /* or one lap of a rep: the instruction has begun, and is not done */
	SIM_SYSCALL,
	SIM_SYSCALL_DENIED,
	SIM_SYSCALL_INTERRUPTED,
	SIM_HANDLER,
	SIM_BREAKPOINT, /* a debugger's */
	SIM_EXEC,
	SIM_EXEC_ANNOUNCED,
	SIM_LOSS,
	SIM_SLIP, /* one instruction gets past a hold */
	SIM_REARM,
	SIM_NEXT_ENGINE, /* a re-arm with the same total */
	SIM_NR_COUNTING_EVENTS,

	SIM_SYSCALL_WAKES = SIM_NR_COUNTING_EVENTS,
	SIM_SYSCALL_BLOCKS,
	SIM_SYSCALL_HELD_BEHIND,
	SIM_SYSCALL_CUT_SHORT, /* a substitute */
	SIM_SYSCALL_RUNS_TASK_WORK,
	SIM_SYSCALL_INTERCEPTED,
	SIM_ANSWER, /* a re-arm that returns from that call */
	SIM_SUSPEND_OR_RESUME,
	SIM_NR_LASTING_EVENTS,

	SIM_HIDE = SIM_NR_LASTING_EVENTS,
	SIM_CANCEL,
	SIM_EXIT,
	SIM_NR_INSTRUCTION_EVENTS,

	SIM_BRANCH = SIM_NR_INSTRUCTION_EVENTS,
	SIM_BRANCH_TO_ANCHOR,
	SIM_INSTRUCTION_TO_ANCHOR,
	SIM_WANT_HOLD,
	SIM_NR_EVENTS,
};

struct sim_request {
	u64 count;
	u64 margin;
	enum ibudget_engine engine;
	bool at_exec;
	u32 flags; /* IBUDGET_F_BRANCHES, _LOOSE and _CALLS */
	struct ibudget_branches branches;
	u64 calls;
};

struct sim {
	struct ibudget_budget budget;
	struct sim_request request;
	enum ibudget_state mode;
	u64 completed; /* a system call is added when it is over; what was lost never is */
	u64 target;
	u64 counter; /* all that the hardware has seen since the last plan */
	u64 period;
	u64 calls, call_target;
	u64 branches, branch_target;
	u64 branch_counter, branch_period;
	unsigned long pc; /* SIM_ANCHOR, or 0 */
	bool behind_stepped_branch;
	bool last_branch_unseen; /* it ran at full speed, with no breakpoint to follow it */
	bool branch_counter_failed;
	bool hold_wanted;
	u32 turn_end; /* why the call in progress ends the turn, or 0 */
	bool announces_exec;
	bool call_unfinished;
	bool call_counts;
	bool no_tail; /* the budget's last instruction ran at full speed */
	bool counter_failed;
	bool loss_unreported;
	bool exec_unreported;
	bool at_syscall; /* it is held in front of one */
	bool suspended;
	bool gone;
	unsigned long stops; /* a bit for each type of event reported so far */
	const char *fault; /* the first thing that the machine got wrong */
};

void ibudget_sim_init(struct sim *t, const struct sim_request *request);
bool ibudget_sim_allows(const struct sim *t, enum sim_event event);
void ibudget_sim_apply(struct sim *t, enum sim_event event);

#endif
