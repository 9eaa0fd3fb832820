/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The count of one thread, and the decision of what it does next. Nothing here knows of hardware,
 * tasks or locks: the caller reports what happened, asks for a plan, and carries it out.
 *
 *   AWAITING_EXEC --exec--> FREE <--> COUNTING <--> STEPPING
 *                             ^          |             |
 *                             |        stop          stop
 *                           start        v             |
 *                             +------- HELD <----------+
 *
 * A thread changes state only on its way back to user mode, so no instruction falls between two
 * states. Only the thread itself calls these functions, which therefore never run concurrently.
 */
#ifndef IBUDGET_MACHINE_H
#define IBUDGET_MACHINE_H

#include <linux/ibudget.h>
#include <linux/types.h>

/* A stepping thread asks for a new plan this often, in case a busy counter has become free. */
#define IBUDGET_STEPS_PER_PLAN 4096

enum ibudget_state {
	IBUDGET_AWAITING_EXEC, /* running, and nothing counts until the next execve */
	IBUDGET_FREE, /* running unobserved */
	IBUDGET_COUNTING, /* running at full speed, with the counter set to overflow */
	IBUDGET_STEPPING, /* running an instruction at a time */
	IBUDGET_HELD, /* stopped and reported, until the next ibudget_machine_start() */
};

/* What became of the instruction that a thread was sent to step. */
enum ibudget_progress {
	IBUDGET_NOT_YET,
	IBUDGET_RETIRED,
	IBUDGET_IN_SYSCALL,
	IBUDGET_UNKNOWN, /* the thread has moved, and nobody can say how far */
};

struct ibudget_machine {
	enum ibudget_state state;
	enum ibudget_engine engine;
	u64 done; /* instructions completed, a system call in progress included */
	u64 limit; /* the value of @done to stop at */
	u64 margin;
	u64 next_plan; /* STEPPING: the value of @done at which to ask for a plan */
	u64 refund; /* COUNTING: what the counter has seen that is no instruction of ours */
	u64 steps;
	u64 calls; /* system calls and software interrupts that ran while COUNTING */
	u32 announce; /* an event to stop with before anything else, or 0 */
	u32 turn_end; /* an event to stop with once the system call is over, or 0 */
	bool returned; /* stop behind that call, if nothing else ends the turn there */
	bool in_syscall;
	bool restarted; /* the system call in progress has been counted before */
	bool restarting; /* the last system call will run again, unless a handler comes first */
	bool handler_is_next; /* set by the caller before each plan, while @restarting */
	bool by_counter; /* the counter, not a step, brought @done to where it is */
	bool has_points; /* set by the caller */
	bool moved; /* an instruction has completed since stop points were last looked at */
	bool lost; /* instructions ran uncounted, and that is still to be reported */
	bool inexact; /* they did, at any time */
};

enum ibudget_action {
	IBUDGET_STOP,
	IBUDGET_STAY_HELD,
	IBUDGET_RUN_FREE,
	IBUDGET_COUNT,
	IBUDGET_STEP,
};

struct ibudget_plan {
	enum ibudget_action action;
	u32 event; /* IBUDGET_STOP: why */
	u64 period; /* IBUDGET_COUNT: overflow after this many instructions */
};

void ibudget_machine_start(struct ibudget_machine *m, u64 count, bool total, u64 margin,
			   enum ibudget_engine engine);
void ibudget_machine_enter(struct ibudget_machine *m, enum ibudget_state state);
void ibudget_machine_plan_after_step(struct ibudget_machine *m);

void ibudget_machine_counted(struct ibudget_machine *m, u64 instructions);
bool ibudget_machine_stepped(struct ibudget_machine *m, enum ibudget_progress progress);
void ibudget_machine_lose(struct ibudget_machine *m);
void ibudget_machine_refund(struct ibudget_machine *m);
void ibudget_machine_software_interrupt(struct ibudget_machine *m);
void ibudget_machine_syscall_enter(struct ibudget_machine *m);
void ibudget_machine_syscall_exit(struct ibudget_machine *m, bool restart);
void ibudget_machine_undo_syscall(struct ibudget_machine *m);
void ibudget_machine_skip_syscall(struct ibudget_machine *m);
void ibudget_machine_end_turn(struct ibudget_machine *m);
void ibudget_machine_diverted(struct ibudget_machine *m);
void ibudget_machine_exec(struct ibudget_machine *m, bool announce);

struct ibudget_plan ibudget_machine_plan(const struct ibudget_machine *m, bool at_point);

#endif
