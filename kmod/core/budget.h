/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state machine of one thread: its count, and each decision about what it does next. Nothing
 * here knows of hardware, tasks or locks. The caller reports what has happened, asks for a plan, and
 * carries that out. Anyone may read the fields, and only these functions write them.
 */
#ifndef IBUDGET_BUDGET_H
#define IBUDGET_BUDGET_H

#include <linux/atomic.h>

#include "core/branches.h"
#include "core/points.h"

/* A stepping thread asks for a new plan this often, in case a busy counter has become free. */
#define IBUDGET_STEPS_PER_PLAN 4096

enum ibudget_state {
	IBUDGET_AWAITING_EXEC = IBUDGET_NL_AWAITING_EXEC, /* nothing counts until the next execve */
	IBUDGET_FREE = IBUDGET_NL_FOLLOWED, /* running unobserved */
	IBUDGET_COUNTING = IBUDGET_NL_COUNTING, /* at full speed, until the counter overflows */
	IBUDGET_STEPPING = IBUDGET_NL_STEPPING, /* running an instruction at a time */
	IBUDGET_HELD = IBUDGET_NL_HELD, /* stopped and reported, until it takes a request */
};

struct ibudget_sets {
	u64 words[IBUDGET_NR_SETS][IBUDGET_SET_BITS / 64];
};

/* A request that has been checked and copied. */
struct ibudget_pending_request {
	u64 count;
	u64 margin;
	u32 flags;
	enum ibudget_engine engine;
	struct ibudget_points *points; /* or NULL */
	enum ibudget_call call;
	long result;
	struct ibudget_substitute substitute;
	struct ibudget_calibration calibration;
	struct ibudget_sets sets;
	struct ibudget_registers registers; /* with IBUDGET_F_SET_REGS */
	struct ibudget_readings readings; /* zero without IBUDGET_F_READINGS */
	struct ibudget_branches branches;
	u64 calls;
	struct ibudget_condition condition;
};

/*
 *   AWAITING_EXEC --exec--> FREE <--> COUNTING <--> STEPPING
 *                           ^  |         |             |
 *                     request  +-------stop------------+
 *                           |            v
 *                           +--------- HELD
 *
 * A thread changes state only on its way back to user mode, so no instruction falls between two
 * states. There it plans, and the first row that applies gives the action:
 *
 *   @ended                                    RELEASE
 *   @denied, or it is exiting                 FINISH
 *   @in_syscall, or a signal must go first    DEFER
 *   @suspended                                SUSPEND
 *   @has_request                              TAKE_REQUEST
 *   it runs 32-bit code                       FINISH
 *   it has a reason to stop                   HOLD, or without IBUDGET_F_HOLD, FINISH
 *   it is HELD                                STAY_HELD
 *   it has no engine and counts no branches   RUN_FREE, but STEP off a stop point
 *   a counter can take each count further     COUNT
 *   otherwise                                 STEP
 */
struct ibudget_budget {
	/* Written by the thread alone, once it is published. Others peek at the first group. */
	enum ibudget_state state;
	enum ibudget_engine engine;
	u64 done; /* instructions completed, a system call in progress included */
	u64 overcounted; /* COUNTING: what the counter has seen that is no instruction of ours */
	u64 steps;
	u64 calls; /* system calls, and changes that stand for an instruction; with any engine */
	u64 syscalls; /* system calls and software interrupts that the counter has seen */
	struct ibudget_branch_count branches;
	bool inexact; /* instructions have run uncounted, at any time */
	bool denied; /* the owner has lost its right to the thread */
	bool in_syscall;
	bool has_forked; /* in this call: other waits look just like that of a vfork */
	bool mid_step; /* a step is in the registers, which only the thread can take out */
	bool takes_turns;

	u64 limit; /* the value of @done to stop at */
	u64 margin;
	u64 call_limit;
	u32 steps_to_plan; /* STEPPING: how many more may retire before it asks for a plan */
	u32 flags; /* IBUDGET_F_* */
	bool has_begun; /* it has been let run, so its calls are the program's */
	bool logging; /* a request that it has taken itself has IBUDGET_F_LOG */
	bool by_counter; /* the counter, not a step, brought @done to where it is */
	bool still; /* it can run no instruction until its owner lets it */

	u32 pending_event; /* to stop with before anything else, or 0 */
	u32 turn_end; /* an event to stop with once the system call is over, or 0 */
	bool returned; /* stop behind that call, if nothing else ends the turn there */
	bool lost; /* instructions have run uncounted, and that is still to be reported */

	bool may_be_in_syscall; /* it was armed as it ran or slept: @in_syscall is a guess */
	bool replan_at_sysexit;
	bool restarted; /* the system call in progress has been counted before */
	long restart_code; /* not 0: the last call will run again, unless a handler comes first */
	unsigned long restart_pc;

	struct ibudget_points *points; /* or NULL */
	bool drop_points; /* they are those of an earlier program */
	bool moved; /* an instruction has completed since they were last looked at */
	struct ibudget_condition condition; /* with IBUDGET_F_IF */
	bool passed; /* that look was in a breakpoint's trap, and the thread was sent on */
	bool stands_at_pass; /* it has got no further, whatever the counter has seen before */
	unsigned long signal_pc; /* where a handler has cut in since the last plan */
	unsigned long breakpoint_pc; /* behind a breakpoint instruction that a tracer may claim */
	bool breakpoint_unclaimed; /* a breakpoint instruction has run and raised no signal */

	/* Written by the thread or its owner, under the thread's lock. */
	struct ibudget_pending_request request;
	bool has_request;
	bool exit_kill; /* as of the latest request, which it may not have taken yet */
	bool held; /* it has reported a hold, and has not been re-armed */
	bool offers_syscall; /* that hold is in front of a system call, which a request can decide */
	bool waiting; /* it sleeps in a hold, without the lock */
	bool hold_is_wanted; /* IBUDGET_C_HOLD, until the next hold or request */
	bool suspended;

	atomic_t ended; /* by anyone: there will be no more events or requests */
};

/* What a thread finds as it plans. */
struct ibudget_scene {
	unsigned long pc; /* of its next instruction */
	bool is_exiting;
	bool is_being_killed;
	bool debugger_goes_first;
	bool is_32bit;
	bool is_at_mark; /* it has tried to run that instruction */
	bool handler_is_next; /* matters only with a @restart_code */
	bool has_outside_signal; /* that the owner has yet to read of */
	bool signal_cannot_wait; /* a handler is next, and belongs to the call behind the thread */
	bool fails_condition;
};

/* What a thread finds in the trap of a breakpoint. */
struct ibudget_hit {
	unsigned long pc;
	u64 branches; /* that its counter has seen since the last plan */
	bool is_traced;
	bool fails_condition;
	bool can_pass; /* its instruction can run with no further trap there */
};

/* What a thread finds as a system call returns. */
struct ibudget_sysexit {
	long restart_code; /* or 0 */
	unsigned long restart_pc;
	bool hold_behind; /* a rule asks for that */
	bool substitute_is_cut_short;
	bool counter_is_upset;
	bool is_32bit;
	bool has_signal;
};

enum ibudget_sleep {
	IBUDGET_SLEEP_BRIEF, /* for a lock or a disk: over soon, whatever other threads do */
	IBUDGET_SLEEP_INTERRUPTIBLE,
	IBUDGET_SLEEP_VFORK,
	IBUDGET_SLEEP_STOPPED,
	IBUDGET_SLEEP_TRACED,
	IBUDGET_SLEEP_HALTED, /* either of those, as IBUDGET_F_HALTS has it */
	IBUDGET_SLEEP_ANY, /* a brief or an interruptible one, under IBUDGET_F_REST_ASLEEP */
};

struct ibudget_plan {
	enum ibudget_action {
		IBUDGET_RELEASE, /* let go, with no report */
		IBUDGET_FINISH, /* report @event as the last, and let go */
		IBUDGET_DEFER, /* nothing: no instruction can run before the next plan */
		IBUDGET_SUSPEND, /* run with no counter, step or breakpoint */
		IBUDGET_TAKE_REQUEST,
		IBUDGET_HOLD, /* report @event, and wait */
		IBUDGET_STAY_HELD,
		IBUDGET_RUN_FREE,
		IBUDGET_COUNT, /* overflow after @period instructions, or @branch_period branches */
		IBUDGET_STEP,
	} action;
	u8 event;
	bool on_point; /* the next instruction may have a stop point or the anchor on it */
	bool once; /* IBUDGET_STEP: only to get past that instruction */
	u64 period, branch_period; /* 0 for a counter that is not to run */
};

/* Before the thread is published. A first request comes between the first two. */
void ibudget_budget_init(struct ibudget_budget *b);
void ibudget_budget_arm(struct ibudget_budget *b, bool may_be_in_syscall);
void ibudget_budget_inherit(struct ibudget_budget *b, const struct ibudget_budget *creator);

/* What the owner does. */
void ibudget_budget_submit(struct ibudget_budget *b, struct ibudget_pending_request *request);
void ibudget_budget_suspend(struct ibudget_budget *b, bool suspended);
bool ibudget_budget_want_hold(struct ibudget_budget *b);
bool ibudget_budget_mark_ended(struct ibudget_budget *b);

/* What happens to the thread. */
void ibudget_budget_deny(struct ibudget_budget *b);
void ibudget_budget_lose(struct ibudget_budget *b);
void ibudget_budget_counted(struct ibudget_budget *b, u64 ticks, bool some_are_missing);
void ibudget_budget_counted_branches(struct ibudget_budget *b, u64 branches, bool some_are_missing);
bool ibudget_budget_hit(struct ibudget_budget *b, const struct ibudget_hit *hit);
void ibudget_budget_end_pass(struct ibudget_budget *b, unsigned long pc, bool is_behind_hit);
void ibudget_budget_advance(struct ibudget_budget *b, struct ibudget_stride stride);
bool ibudget_budget_stepped(struct ibudget_budget *b, struct ibudget_stride stride,
			    unsigned long pc, bool fails_condition);
void ibudget_budget_step_ended(struct ibudget_budget *b, struct ibudget_stride stride);
void ibudget_budget_breakpoint(struct ibudget_budget *b, struct ibudget_stride stride, bool traced,
			       unsigned long pc);
void ibudget_budget_trap_raised(struct ibudget_budget *b);
void ibudget_budget_signal(struct ibudget_budget *b, unsigned long pc, bool is_breakpoints,
			   bool has_handler);
void ibudget_budget_syscall_enter(struct ibudget_budget *b);
void ibudget_budget_syscall_undone(struct ibudget_budget *b);
void ibudget_budget_syscall_answered(struct ibudget_budget *b);
void ibudget_budget_redirected(struct ibudget_budget *b, bool retires);
bool ibudget_budget_syscall_exit(struct ibudget_budget *b, const struct ibudget_sysexit *exit);
void ibudget_budget_not_in_syscall(struct ibudget_budget *b, bool is_certain);
void ibudget_budget_no_restart(struct ibudget_budget *b);
void ibudget_budget_exec(struct ibudget_budget *b);
void ibudget_budget_woke(struct ibudget_budget *b);
void ibudget_budget_forked(struct ibudget_budget *b);
bool ibudget_budget_blocks(struct ibudget_budget *b, enum ibudget_sleep sleep);
bool ibudget_budget_rests_in_hold(const struct ibudget_budget *b, enum ibudget_sleep sleep);

/* Planning, and carrying a plan out. */
bool ibudget_budget_plan_holds(const struct ibudget_budget *b, bool is_32bit);
bool ibudget_budget_may_plan(struct ibudget_budget *b, bool in_substitute, bool at_traced_entry);
struct ibudget_plan ibudget_budget_plan(struct ibudget_budget *b,
					const struct ibudget_scene *scene);
void ibudget_budget_take_request(struct ibudget_budget *b, unsigned long pc);
void ibudget_budget_run(struct ibudget_budget *b, enum ibudget_state state, bool once);
void ibudget_budget_step_further(struct ibudget_budget *b, u32 steps);
void ibudget_budget_step_begins(struct ibudget_budget *b);
void ibudget_budget_hold(struct ibudget_budget *b, u32 event);
void ibudget_budget_wait(struct ibudget_budget *b, bool waiting);

/* Whether it has a count that an instruction which runs unseen would spoil. */
static inline bool ibudget_budget_is_measured(const struct ibudget_budget *b)
{
	return b->engine != IBUDGET_ENGINE_NONE || b->branches.on;
}

/* Whether a run at full speed has a breakpoint to stop at. */
static inline bool ibudget_budget_watches(const struct ibudget_budget *b)
{
	return b->points || b->branches.watches_anchor;
}

static inline bool ibudget_budget_postpones(const struct ibudget_budget *b)
{
	return (b->flags & IBUDGET_F_POSTPONE) && b->state != IBUDGET_AWAITING_EXEC;
}

static inline bool ibudget_budget_has_ended(const struct ibudget_budget *b)
{
	return atomic_read(&b->ended);
}

static inline bool ibudget_budget_is_live(const struct ibudget_budget *b)
{
	return !READ_ONCE(b->denied) && !ibudget_budget_has_ended(b);
}

static inline bool ibudget_budget_follows_children(const struct ibudget_budget *b)
{
	return (b->flags & IBUDGET_F_FOLLOW) && b->state != IBUDGET_AWAITING_EXEC &&
	       !READ_ONCE(b->suspended) && ibudget_budget_is_live(b);
}

/* It has left its hold to be stopped or frozen, and must be brought back. */
static inline bool ibudget_budget_is_out_of_hold(const struct ibudget_budget *b)
{
	return b->state == IBUDGET_HELD && !b->waiting;
}

/* Behind a plan: whether the thread is about to run an instruction of its turn. */
static inline bool ibudget_budget_is_about_to_run(const struct ibudget_budget *b)
{
	return ibudget_budget_is_live(b) && !b->in_syscall && !b->suspended &&
	       b->state != IBUDGET_HELD;
}

/* For a plan to hold it in front of a call: whether that is all that stands in its way. */
static inline bool ibudget_budget_may_answer_itself(const struct ibudget_budget *b)
{
	return b->done < b->limit && b->calls < b->call_limit && !b->points && !b->logging &&
	       !b->returned && !ibudget_budget_postpones(b);
}

/* The count, with what a peek at the counter has found since the thread last collected. */
static inline u64 ibudget_budget_count(const struct ibudget_budget *b, u64 uncollected)
{
	return READ_ONCE(b->done) + uncollected - min(uncollected, READ_ONCE(b->overcounted));
}

#endif
