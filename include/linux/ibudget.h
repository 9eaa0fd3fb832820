/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The ABI of /dev/ibudget. It has one primitive: let a thread run until it has completed a number
 * of user instructions, or something else ends its turn; then signal it or hold it, and report.
 *
 * Each ioctl's structure starts with its own size. Any size that an earlier release had is
 * accepted, and so is a larger one if the excess is zero. Unknown flags are refused. So all of them
 * can grow.
 */
#ifndef _UAPI_LINUX_IBUDGET_H
#define _UAPI_LINUX_IBUDGET_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define IBUDGET_DEVICE "/dev/ibudget"

/* A budget's SIGTRAP has si_code SI_QUEUE, and this in si_value.sival_int. */
#define IBUDGET_SIGVAL 0x69627564

#define IBUDGET_UNLIMITED (~(__u64)0)
#define IBUDGET_MAX_POINTS 1024
#define IBUDGET_NR_REGS 36
#define IBUDGET_NR_ARGS 6
#define IBUDGET_NR_SYSCALLS 512
#define IBUDGET_NAME_SIZE 16
#define IBUDGET_NR_SETS 2
#define IBUDGET_SET_BITS 256
#define IBUDGET_NR_DIALS 4

enum ibudget_engine {
	IBUDGET_ENGINE_AUTO, /* the counter where there is one, else stepping */
	IBUDGET_ENGINE_PMU, /* the counter, then a stepped tail */
	IBUDGET_ENGINE_STEP, /* stepping only */
	IBUDGET_ENGINE_NONE, /* the thread is followed, but its count stands still */
};

/* At a stop, hold the thread until it is re-armed. Without this it gets SIGTRAP and is released. */
#define IBUDGET_F_HOLD (1U << 0)
/* IBUDGET_ARM only: count from the first instruction after the thread's next execve. */
#define IBUDGET_F_AT_EXEC (1U << 1)
/* Hold the thread after each execve, with IBUDGET_EVENT_EXEC. */
#define IBUDGET_F_HOLD_AT_EXEC (1U << 2)
/* Take over the threads and processes that it creates, held, with IBUDGET_EVENT_BORN. */
#define IBUDGET_F_FOLLOW (1U << 3)
/* @count is the thread's total since it was armed, not a number of further instructions. */
#define IBUDGET_F_TOTAL (1U << 4)
/* Use @margin in place of the default. */
#define IBUDGET_F_MARGIN (1U << 5)
/* Queue no events. For callers that want the signal alone and never read. */
#define IBUDGET_F_QUIET (1U << 6)
/*
 * Take turns, for good, as will the thread's descendants; needs IBUDGET_F_HOLD. A turn also ends
 * when the thread blocks, wakes or creates another, or makes an intercepted system call.
 * IBUDGET_EVENT_QUIET follows once every such thread is held, blocked or dead, and only that event
 * wakes a reader.
 */
#define IBUDGET_F_TURNS (1U << 7)
/* IBUDGET_REARM only: keep the stop points and their counts. One that is reached starts over. */
#define IBUDGET_F_KEEP_POINTS (1U << 8)
/*
 * Split the count by CPU, for good; give it before the thread has counted anything. The parts come
 * as IBUDGET_EVENT_CPU just ahead of its last event, which IBUDGET_CANCEL then queues too.
 */
#define IBUDGET_F_PER_CPU (1U << 9)
/* Put each instruction in the file's log, and wait while that is full. Needs IBUDGET_ENGINE_STEP. */
#define IBUDGET_F_LOG (1U << 10)
/* Bit 11 is retired, and is refused. */
/*
 * With IBUDGET_F_TURNS: a blocked thread that its tracer has stopped is at rest. It reports
 * IBUDGET_EVENT_BLOCKED with IBUDGET_E_STOPPED, and again without once it is back in its call.
 */
#define IBUDGET_F_REST_STOPPED (1U << 12)
/*
 * IBUDGET_ARM only: open the thread's memory, and that of its descendants, to IBUDGET_COPY, and
 * allow IBUDGET_CALL_SUBSTITUTE. This lasts until an execve of a setuid or setgid file, or one at
 * which a security module relabels it.
 */
#define IBUDGET_F_MEMORY (1U << 13)
/*
 * If the file is closed, or its opener dies, kill the thread's process: as PTRACE_O_EXITKILL does.
 * That does not reach a child which is not followed, or whose fork is just ending.
 */
#define IBUDGET_F_EXITKILL (1U << 14)
/* With IBUDGET_CALL_RUN or _SUBSTITUTE: hold the thread behind that call, as a rule would. */
#define IBUDGET_F_BEHIND (1U << 15)
/* With IBUDGET_CALL_SUBSTITUTE: SA_RESTART holds, if the substitute heeds it. */
#define IBUDGET_F_RESTART (1U << 16)
/*
 * With IBUDGET_F_TURNS: each signal for the thread is reported, with IBUDGET_EVENT_SIGNAL. One from
 * a thread that takes turns with it ends the sender's turn. Any other ends every turn, with
 * IBUDGET_EVENT_INTERRUPTED, until IBUDGET_EVENT_QUIET has been read. A held thread that the kernel
 * has picked for a signal to its process keeps that signal, so no other thread is interrupted.
 */
#define IBUDGET_F_SIGNALS (1U << 17)
/*
 * With IBUDGET_F_TURNS: a thread is *halted* while a signal, or a tracer that takes turns with it,
 * has stopped it. It reports IBUDGET_EVENT_BLOCKED with IBUDGET_E_HALTED, and IBUDGET_EVENT_WOKEN
 * afterwards. A held thread reports nothing, but the next IBUDGET_EVENT_QUIET has that flag.
 */
#define IBUDGET_F_HALTS (1U << 18)
/* With IBUDGET_F_TURNS: any sleep is a block, also one for a page or a lock of the kernel's. */
#define IBUDGET_F_REST_ASLEEP (1U << 19)
/* IBUDGET_REARM only: change the held thread's registers first. See struct ibudget_registers. */
#define IBUDGET_F_SET_REGS (1U << 20)
/* With that: the change stands for an instruction, which counts before the new budget starts. */
#define IBUDGET_F_RETIRE (1U << 21)
/* IBUDGET_REARM only: answer the calls that read a clock. See struct ibudget_readings. */
#define IBUDGET_F_READINGS (1U << 22)
/* Count the thread's branches, and stop at their limit too. See struct ibudget_branches. */
#define IBUDGET_F_BRANCHES (1U << 23)
/* With that: the limit is the least. The thread stops right behind some branch, with no margin. */
#define IBUDGET_F_LOOSE (1U << 24)
/* Stop right behind the call that brings the thread to the request's @calls, too. */
#define IBUDGET_F_CALLS (1U << 25)
/*
 * IBUDGET_REARM of a thread that takes turns only. Signals stay pending, as in a hold, until it is
 * next held, and none ends its turn. It is held in front of its next system call, whatever the rules
 * say, unless this request decides that call. A signal of a kind that instructions raise is delivered
 * as ever. One that has cut short the call behind the thread cannot wait: with a restart or the mask
 * of a wait still to be settled, the thread stays where it is, with IBUDGET_EVENT_INTERRUPTED.
 */
#define IBUDGET_F_POSTPONE (1U << 26)
/* An arrival at a stop point counts only if it meets the request's @condition. */
#define IBUDGET_F_IF (1U << 27)

/* What becomes of the system call in front of which IBUDGET_EVENT_SYSCALL has held a thread. */
enum ibudget_call {
	IBUDGET_CALL_ASK, /* nothing: when the thread makes the call it is held again */
	IBUDGET_CALL_RUN, /* it runs */
	IBUDGET_CALL_RETURN, /* it returns @result and counts, before the new budget starts */
	/* 3 is retired, and is refused. */
	IBUDGET_CALL_SUBSTITUTE = 4, /* @substitute runs in its place */
};

/*
 * A system call that a thread makes in place of its own, whose result it then takes for its own. It
 * needs what IBUDGET_COPY needs. If that ends before the substitute has begun, it does not run.
 *
 * The thread enters the kernel with these registers, so seccomp and a tracer see the substitute and
 * not the program's call. The program's registers are back when the call returns, in a handler's
 * frame, at any stop outside the call, and on release. Events give the program's number and @args.
 *
 * After a stop or IBUDGET_C_REQUEUE the substitute is made again, also if it has failed with EINTR.
 * A handler ends it with EINTR whatever SA_RESTART says, unless the kernel always restarts it, as it
 * does the wait for a PI lock. The thread is then held in front of the handler with
 * IBUDGET_EVENT_WOKEN, even if it never blocked. The time that remains of a sleep is the owner's to
 * write there; if that faults, IBUDGET_C_FAULT is due. A thread that is released while it waits
 * makes its own call.
 *
 * A substitute that replaces the registers, as execve and rt_sigreturn do, keeps the new ones. One
 * that ends the thread is reported as any exit. The child of one that returns twice has the
 * program's registers too. If the thread's code, pc or arguments are changed first, or a handler
 * runs first, no substitute is made, and the next call is judged by the rules afresh. If they are
 * changed once it has begun, its restart is the thread's own call, and no rule holds that.
 *
 * EINVAL: @nr is not below IBUDGET_NR_SYSCALLS, which rules out x32's calls, or the request's
 * @result is one of the kernel's restart codes. A lower @nr that names no call gives ENOSYS.
 */
struct ibudget_substitute {
	__u64 nr; /* in the native ABI */
	__u64 args[IBUDGET_NR_ARGS];
};

/*
 * New values for a held thread's general registers, stack pointer, pc and arithmetic flags. Other
 * bits of the flags are left as they are. It needs what IBUDGET_COPY needs. Nothing is changed if a
 * debugger has moved the pc since the hold. A debugger that steps the thread gets its trap behind a
 * change that has IBUDGET_F_RETIRE.
 *
 * EINVAL: @mask names any other register, the pc is not a user address, the request has a @call, the
 * thread is not held, or it is held behind a system call that waits to restart.
 */
struct ibudget_registers {
	__u64 mask; /* bit N: set the one that has index N in an event's @regs */
	__u64 values[IBUDGET_NR_REGS];
};

/* A system call that stores a time as two __s64: the seconds, and the fraction that is left. */
struct ibudget_dial {
	__u32 nr;
	__u32 keys; /* bit N: it is such a call if argument @key_arg is N. 0 for an unused dial */
	__u32 unit; /* of the fraction, in nanoseconds; not 0 */
	__u16 key_arg;
	__u16 address_arg;
	__u64 origin; /* is added to the time */
};

/*
 * Answers that a thread gives itself, where IBUDGET_EVENT_SYSCALL would have held it in front of one
 * of these calls. Each adds @step to @time, stores that, returns 0 and counts as an instruction. They
 * hold until the next request, and need what IBUDGET_COPY needs.
 *
 * The thread is held after all if the store would fault or wait, or while it is traced, is logged, or
 * has a stop point or a signal.
 *
 * EINVAL: a dial that is in use names no argument, or has no @unit.
 */
struct ibudget_readings {
	__u64 time; /* in nanoseconds */
	__u64 step;
	__u64 count; /* the most that it answers */
	__u64 until; /* and only while its total of instructions is below this */
	struct ibudget_dial dials[IBUDGET_NR_DIALS];
};

/*
 * Stop in front of the instruction at @pc when the thread arrives there for the @hits-th time.
 * Where the thread stands when it is armed is not an arrival. An execve drops all points.
 */
struct ibudget_point {
	__u64 pc;
	__u64 hits;
};

#define IBUDGET_IN_MEMORY (~0U)

/*
 * Holds if a register, or a word of memory, has @value in the bits of @mask. It needs what
 * IBUDGET_COPY needs.
 */
struct ibudget_condition {
	__u32 index; /* as in an event's @regs, or IBUDGET_IN_MEMORY */
	__u32 reserved;
	__u64 address; /* of that word: a multiple of 8. One that is not there just then has no value. */
	__u64 mask;
	__u64 value;
};

/* The CPU's event for branches. */
enum ibudget_branch_event {
	IBUDGET_BRANCHES_STEPPED, /* none: each instruction is stepped, and told by its code */
	IBUDGET_BRANCHES_INTEL, /* up to Comet Lake */
	IBUDGET_BRANCHES_ICE_LAKE,
	IBUDGET_BRANCHES_LUNAR_LAKE,
	IBUDGET_BRANCHES_ATOM,
	IBUDGET_BRANCHES_AMD,
	IBUDGET_BRANCHES_ARM,
	IBUDGET_BRANCHES_APPLE,
};

/*
 * A thread's second count. On x86-64 a *branch* is a conditional jump, with loop and jrcxz among them.
 * On arm64 it is any branch. No way into the kernel is one.
 *
 * The thread stops with IBUDGET_EVENT_EXPIRED right behind the last branch, or at once if it has the
 * full count already. It is stepped through the margin, unless there is an @anchor. Then it stops at
 * its first arrival there that has the full count, and takes a trap only at each arrival within the
 * margin. One more branch is IBUDGET_EVENT_OVERSHOT, and so is an overflow that comes later than the
 * margin. That event goes ahead of any other end of the turn.
 *
 * EINVAL: an @anchor that is no user address, or has IBUDGET_F_LOOSE. ENODEV: no counter for @event.
 */
struct ibudget_branches {
	__u64 count; /* or IBUDGET_UNLIMITED */
	__u64 margin; /* in branches */
	__u64 anchor; /* a pc, or 0 */
	__u32 event; /* enum ibudget_branch_event; the first that is not stepped decides for good */
	__u32 reserved;
};

/* What is taken off the counter's reading, @weight times over, to make it the count. */
enum ibudget_model {
	IBUDGET_MODEL_PLAIN, /* nothing */
	/* 1 and 2 are retired, and are refused. */
	IBUDGET_MODEL_INTEL_FAR_BRANCHES = 3, /* far branches, but for system calls */
	IBUDGET_MODEL_ATOM_FAR_BRANCHES,
	IBUDGET_MODEL_AMD_FAR_BRANCHES,
};

#define IBUDGET_MAX_WEIGHT 65536
#define IBUDGET_MAX_ERROR (1U << 24)

/*
 * What is known of this machine's counter; `ibudget doctor --json` prints it. All zero means that
 * nothing is known, and what the counter counts is then IBUDGET_E_INEXACT; libibudget fills it in.
 * The first request that gives a thread a counter decides for good.
 */
struct ibudget_calibration {
	__u32 model; /* enum ibudget_model */
	__u32 weight; /* 0 for IBUDGET_MODEL_PLAIN, else 1 to IBUDGET_MAX_WEIGHT */
	__u32 min_period; /* the shortest period that the counter takes, or 0 for a default */
	/* Where no model is exact, the most that it is off by. Each is at most IBUDGET_MAX_ERROR. */
	__u32 error_per_entry; /* for each interrupt, exception and system call */
	__u32 error_per_million; /* instructions */
	__u32 pmu; /* the perf type of the PMU to count on, or 0 for any */
};

/*
 * A traced thread need not be stopped, unless it is to take turns. One that is in a system call is
 * left there, and begins on the request when that returns. So does one that is re-armed.
 */
struct ibudget_request {
	__u32 size;
	__u32 flags; /* IBUDGET_F_*; a re-arm replaces them all */
	__s32 tid; /* IBUDGET_ARM: 0 for the caller, or a thread that it traces */
	__u32 thread; /* IBUDGET_REARM: which thread */
	__u64 count; /* instructions, or IBUDGET_UNLIMITED */
	__u64 margin; /* how late an overflow may come and leave the stop exact */
	__u32 engine; /* enum ibudget_engine */
	__u32 nr_points;
	__u64 points; /* address of @nr_points struct ibudget_point with distinct pcs */
	__u32 call; /* IBUDGET_REARM: enum ibudget_call */
	__u32 reserved;
	__s64 result;
	struct ibudget_calibration calibration;
	struct ibudget_substitute substitute;
	__u64 sets[IBUDGET_NR_SETS][IBUDGET_SET_BITS / 64]; /* for IBUDGET_RULE_IF_IN */
	__u64 registers; /* IBUDGET_F_SET_REGS: address of a struct ibudget_registers */
	__u64 readings; /* IBUDGET_F_READINGS: address of a struct ibudget_readings */
	/* IBUDGET_F_TOTAL holds for all three counts. The first limit that is reached stops the thread. */
	struct ibudget_branches branches; /* IBUDGET_F_BRANCHES */
	__u64 calls; /* IBUDGET_F_CALLS */
	struct ibudget_condition condition; /* IBUDGET_F_IF */
};

#define IBUDGET_MAX_LEGS 1024

/*
 * One turn of a relay, for a thread that takes turns. It has no stop points, condition, call,
 * registers or readings. Its request's size is what is left of the relay's @leg_size.
 *
 * A @guard needs what IBUDGET_COPY needs. If that word is not 0 at the end of the leg, or cannot be
 * read without a fault, the relay ends there as it does at a wrong pc.
 */
struct ibudget_leg {
	__u64 pc; /* at which it is to end, or 0 for any */
	__u64 guard; /* the address of a __u64 in the thread's memory: a multiple of 8, or 0 for none */
	struct ibudget_request request; /* as for IBUDGET_REARM */
};

/*
 * Turns that follow each other with no word from the owner. Every thread should be at rest. The first
 * leg begins at once, or EAGAIN if its thread is not held. Each later one begins when the one before
 * has ended with IBUDGET_EVENT_EXPIRED at its pc, if its thread is held and nothing else has been
 * reported since the relay began. Otherwise the rest are dropped, as they are by any request, cancel
 * or IBUDGET_C_HOLD. IBUDGET_EVENT_QUIET comes only at the end. If any leg is refused, none begins.
 *
 * Each leg that hands over leaves its event in the queue, with IBUDGET_E_PASSED. It is not withdrawn.
 */
struct ibudget_relay {
	__u32 size;
	__u32 flags; /* none yet */
	__u32 count; /* 1 to IBUDGET_MAX_LEGS */
	__u32 leg_size; /* sizeof(struct ibudget_leg) */
	__u64 legs; /* address of @count of those */
};

enum ibudget_event_type {
	IBUDGET_EVENT_STATUS, /* the answer to IBUDGET_QUERY or IBUDGET_CANCEL */
	IBUDGET_EVENT_EXPIRED, /* the budget is spent */
	IBUDGET_EVENT_OVERSHOT, /* the overflow came too late; @instructions is the true count */
	IBUDGET_EVENT_LOST, /* code ran uncounted; a count that is inexact is a lower bound */
	IBUDGET_EVENT_POINT, /* a stop point; @detail is its index in the request */
	IBUDGET_EVENT_EXEC, /* in front of a new program's first instruction */
	IBUDGET_EVENT_BORN, /* in front of a new thread's first one; @detail is its creator */
	IBUDGET_EVENT_EXITED, /* @detail is the wait status; the count may be past the budget */
	IBUDGET_EVENT_DENIED, /* the thread gained privileges or hid itself, and is released */
	IBUDGET_EVENT_UNSUPPORTED, /* the thread runs 32-bit code, and is released */
	IBUDGET_EVENT_MISSED, /* a new thread could not be followed; @detail is the errno */
	IBUDGET_EVENT_BLOCKED, /* asleep in a system call, which is counted; @detail is its number */
	IBUDGET_EVENT_WOKEN, /* held behind that call; @detail is the waker, or 0 for any other */
	IBUDGET_EVENT_WOKE, /* held behind call number @detail, which woke or created a thread */
	IBUDGET_EVENT_SYSCALL, /* held in front of an intercepted call; @detail is its number */
	IBUDGET_EVENT_QUIET, /* of no thread; @detail is a signal that came from outside, or 0 */
	IBUDGET_EVENT_CPU, /* @instructions is the part of the count that ran on CPU @detail */
	IBUDGET_EVENT_LOG, /* of no thread: the log is half full, and has not been read from since */
	/* 18 is retired. */
	IBUDGET_EVENT_RETURNED = 19, /* held behind a call, by a rule; @detail is its number */
	IBUDGET_EVENT_SIGNAL, /* @detail has been sent to the thread; see IBUDGET_SIGNAL_* */
	IBUDGET_EVENT_INTERRUPTED, /* held, for a signal from outside or by IBUDGET_C_HOLD */
	IBUDGET_EVENT_MARK = 24, /* in front of a marked instruction, which has not counted */
};

#define IBUDGET_E_HELD (1U << 0) /* the thread waits to be re-armed or cancelled */
#define IBUDGET_E_RELEASED (1U << 1) /* this is the thread's last event */
#define IBUDGET_E_REGS (1U << 2) /* @pc, @sp and @regs are filled in */
#define IBUDGET_E_INEXACT (1U << 3) /* @instructions may not be the true count */
#define IBUDGET_E_32BIT (1U << 4) /* the thread is in 32-bit code, which cannot be counted */
#define IBUDGET_E_BOUNDED (1U << 5) /* with IBUDGET_E_INEXACT: it is off by at most @error */
#define IBUDGET_E_STOPPED (1U << 8) /* see IBUDGET_F_REST_STOPPED */
#define IBUDGET_E_HALTED (1U << 9) /* see IBUDGET_F_HALTS */
#define IBUDGET_E_RESTARTS (1U << 10) /* the call behind it has no result, and will be made again */
#define IBUDGET_E_PASSED (1U << 11) /* the next leg of a relay has begun */
#define IBUDGET_E_BRANCHES_INEXACT (1U << 12) /* @branches may not be the true count */

/* The @detail of IBUDGET_EVENT_BLOCKED for a thread that is in no system call. */
#define IBUDGET_NO_CALL (-1)

/*
 * The @args of IBUDGET_EVENT_SIGNAL, which has no ids, count or registers. These events come just
 * ahead of IBUDGET_EVENT_QUIET. At most IBUDGET_MAX_SIGNALS wait to be read, half of them kept for
 * signals from outside, and any more are dropped. So is one whose thread has hidden itself by the
 * time that it is read. One whose thread has been released by then has no value.
 */
#define IBUDGET_SIGNAL_SENDER 0 /* its number, or 0 for the outside */
#define IBUDGET_SIGNAL_TO_THREAD 1 /* 1, or 0 if any thread of the process may take it */
#define IBUDGET_SIGNAL_CODE 2 /* si_code */
#define IBUDGET_SIGNAL_VALUE 3 /* si_value, for SI_QUEUE */
#define IBUDGET_MAX_SIGNALS 32

/*
 * Each read() returns one event, whose size is the length asked for. Only a signal's is ever
 * dropped, except that re-arming or cancelling a thread withdraws an unread report of its hold, that
 * IBUDGET_EVENT_BLOCKED and IBUDGET_EVENT_QUIET give way to what makes them untrue, and that an
 * unread IBUDGET_EVENT_MISSED gives way to the next.
 */
struct ibudget_event {
	__u32 size;
	__u32 type; /* enum ibudget_event_type */
	__u32 flags; /* IBUDGET_E_* */
	__u32 thread; /* 1, 2, ... in order of arming or creation, for each open file */
	__s32 tid; /* in the pid namespace of the file's opener */
	__s32 pid;
	__u32 engine; /* never IBUDGET_ENGINE_AUTO */
	__u32 threads; /* the highest thread number so far: its first event may be still to come */
	__u64 instructions; /* completed since the thread was armed or born */
	__u64 steps; /* single-step traps taken since then */
	__u64 skid; /* how many instructions late the last overflow came */
	__s64 detail;
	__u64 pc;
	__u64 sp;
	__u64 regs[IBUDGET_NR_REGS]; /* struct user_regs_struct; on arm64, then tpidr_el0 */
	__u64 args[IBUDGET_NR_ARGS]; /* the call's, for _SYSCALL, _BLOCKED, _WOKE and _RETURNED */
	__u64 error; /* the most that a counter with no exact model has miscounted, either way */
	char name[IBUDGET_NAME_SIZE]; /* as in /proc/TID/comm: any bytes, and a NUL */
	__s32 own_tid; /* as the thread itself sees them */
	__s32 own_pid;
	__u64 pid_namespace; /* the inode of its own */
	__u64 readings; /* answered by IBUDGET_F_READINGS so far, in all of the file's threads */
	__u64 branches; /* completed under IBUDGET_F_BRANCHES */
	/* With any engine: system calls, as they count in @instructions, and IBUDGET_F_RETIRE. */
	__u64 calls;
	__u64 hits; /* traps at the module's breakpoints, but for those that are among the @steps */
	/* If each instruction since the latest branch has been stepped; else both are 0. */
	__u64 branch_pc; /* where that branch has led */
	__u64 since_branch; /* instructions completed behind it */
};

#define IBUDGET_I_COUNTER (1U << 0) /* the machine has an instruction counter */
/* AMD's speculative locks are on, so no count that comes from the counter is exact. */
#define IBUDGET_I_SPECLOCKMAP (1U << 1)

struct ibudget_info {
	__u32 size;
	__u32 flags; /* IBUDGET_I_* */
	__u64 margin; /* the default */
	__u32 max_threads; /* for each user */
	__u32 reserved;
};

#define IBUDGET_RULE_NEVER 0
#define IBUDGET_RULE_ALWAYS 1
#define IBUDGET_RULE_IF_ARG(index) (2 + (index)) /* if that argument is not 0 */
#define IBUDGET_RULE_IF_BIT(index, bit) (8 + 32 * (index) + (bit)) /* if it has bit 0 to 31 set */
/* If its value, modulo IBUDGET_SET_BITS, is a bit of that set in the thread's latest request. */
#define IBUDGET_RULE_IF_IN(index, set) (200 + IBUDGET_NR_SETS * (index) + (set))

/*
 * Where the file's threads are held, by the number of a system call of the native ABI and by its
 * arguments at entry. No rule applies to a thread that awaits an execve or is suspended.
 *
 * @rules holds a thread that takes turns in front of the call, with IBUDGET_EVENT_SYSCALL.
 *
 * @behind holds any thread that has IBUDGET_F_HOLD behind the call, with IBUDGET_EVENT_RETURNED and
 * the result in @regs, whatever that is. If the call ends the turn anyway, with _WOKE, _WOKEN,
 * _EXEC, _LOST or _OVERSHOT, that event comes instead. Like those, _RETURNED goes ahead of _POINT
 * and _EXPIRED. A substitute is judged by the call that it stands for. A call that the owner has
 * answered with IBUDGET_CALL_RETURN has not run, so the thread is not held behind it. Nor is it
 * behind a call that waits to restart when a handler cuts in, as after a stop.
 */
struct ibudget_intercept {
	__u32 size;
	__u32 flags; /* none yet */
	__u8 rules[IBUDGET_NR_SYSCALLS]; /* IBUDGET_RULE_* */
	__u8 behind[IBUDGET_NR_SYSCALLS]; /* likewise */
};

/* A suspended thread runs uncounted and unheld, as for a debugger's call of one of its functions. */
#define IBUDGET_C_SUSPEND 1 /* these two need a stopped thread that the caller traces */
#define IBUDGET_C_RESUME 2
#define IBUDGET_C_TIME_OUT 3 /* end a substitute's wait: the call returns the request's @result */
#define IBUDGET_C_REQUEUE 4 /* interrupt a blocked thread's call, as a stop and a continue would */
/* A thread that is held behind a substitute gets EFAULT for its EINTR. Its event is unchanged. */
#define IBUDGET_C_FAULT 5
/* Give a held thread that the caller traces IBUDGET_F_MEMORY, for the program that it runs now. */
#define IBUDGET_C_GRANT 6
/* For thread 0: have IBUDGET_EVENT_QUIET come once more, whether or not anything has moved. */
#define IBUDGET_C_SETTLE 7
/*
 * Have a thread that is in a system call see a signal pending, with none to deliver. A wait that
 * runs task work, as io_uring's does, goes on after IBUDGET_C_REQUEUE, and ends at this.
 */
#define IBUDGET_C_INTERRUPT 8
/* End the turn of a thread with IBUDGET_F_HOLD wherever it has got to, unless it ends anyway. */
#define IBUDGET_C_HOLD 9
/* Send the thread's process a signal as the kernel would. It needs what IBUDGET_COPY needs. */
#define IBUDGET_C_SIGNAL(number) (256 + (number))

struct ibudget_control {
	__u32 size;
	__u32 thread;
	__u32 command; /* IBUDGET_C_* */
	__u32 reserved;
};

#define IBUDGET_M_WRITE (1U << 0) /* from @buffer to the thread's memory */
/*
 * The thread, which is held, makes the copy itself. So it reaches just what its system calls would:
 * also a stack that has to grow, secret and device memory, and memory with a protection key.
 */
#define IBUDGET_M_BY_THREAD (1U << 1)

/* Copies @length bytes, but not past the end of the page at @address. Protections are obeyed. */
struct ibudget_copy {
	__u32 size;
	__u32 flags; /* IBUDGET_M_* */
	__s32 tid; /* one of the file's threads, in the caller's pid namespace */
	__u32 length; /* not 0 */
	__u64 address; /* in the thread's memory */
	__u64 buffer; /* in the caller's */
};

/*
 * A pipe of a thread's, or the file behind one of its shared mappings. It is shared if it has a name,
 * or if it has been opened, as through /proc, by a process that has none of the file's threads. A
 * descriptor that was inherited or passed on does not show.
 *
 * IBUDGET_BORROW takes any descriptor, and needs what IBUDGET_COPY needs.
 */
struct ibudget_object {
	__u32 size;
	__u32 flags; /* none yet */
	__s32 tid; /* one of the file's threads, in the caller's pid namespace */
	__s32 fd; /* of the pipe, or -1 */
	__u64 address; /* in the mapping, if @fd is -1 */
};

#define IBUDGET_MAX_MARKS 1024

/*
 * Marks instructions that ask the CPU something, in the process of a held thread. It needs what
 * IBUDGET_COPY needs. A thread that comes to a mark stops with IBUDGET_EVENT_MARK, and does so again
 * until IBUDGET_F_SET_REGS takes it past. A thread that is suspended, or is not the file's, gets SIGILL.
 *
 * Each address is that of the byte which changes, in a private and executable mapping of a file:
 *   x86-64  0x0f becomes 0x0e, in front of 0x01, 0x31, 0xa2 or 0xc7
 *   arm64   0x3b becomes 0x3f, in the third byte of an mrs
 * Any other is passed over. That the byte belongs to an instruction is the caller's to know.
 *
 * A fork copies the marks. All those of a process go before any of its threads runs on released, or
 * starts without being followed.
 */
struct ibudget_marks {
	__u32 size;
	__u32 flags; /* none yet */
	__u32 thread;
	__u32 count; /* 1 to IBUDGET_MAX_MARKS */
	__u64 addresses; /* address of @count __u64 */
};

/*
 * A word for a held thread's memory, to be stored before the thread runs on released: to tell the
 * program that its owner serves it no longer. It needs what IBUDGET_COPY needs. A thread has one at
 * most. A fork copies it with the memory, and an execve drops it. A store that faults is left out.
 */
struct ibudget_parting {
	__u32 size;
	__u32 flags; /* none yet */
	__u32 thread;
	__u32 value;
	__u64 address; /* a multiple of 4, or 0 for no store */
};

#define IBUDGET_MIN_LOG 16
#define IBUDGET_MAX_LOG (1U << 22)
#define IBUDGET_CODE_SIZE 16

/* Each record is followed by the registers as its instruction found them, as in an event. */
#define IBUDGET_L_REGS (1U << 0)

/*
 * A file can have one log: a ring, which a shared mmap() from offset 0 shows. Record number n starts
 * at byte (n % @capacity) * @record_size. No record is dropped, and each is there before any later
 * event of its thread. At most @capacity / 2 living threads may have had IBUDGET_F_LOG.
 */
struct ibudget_log_setup {
	__u32 size;
	__u32 flags; /* IBUDGET_L_* */
	__u32 capacity; /* records: a power of two from IBUDGET_MIN_LOG to IBUDGET_MAX_LOG */
	__u32 record_size; /* filled in */
};

/* An instruction that has counted. */
struct ibudget_record {
	__u64 index; /* the thread's count in front of it */
	__u64 pc;
	__u32 thread;
	__u32 code_size; /* less than a whole instruction only if that could not be read */
	__u8 code[IBUDGET_CODE_SIZE]; /* from @pc on, as it was just before it ran */
};

struct ibudget_log_position {
	__u32 size;
	__u32 reserved;
	__u64 tail; /* the records below this number have been read, and may be overwritten */
	__u64 head; /* filled in: those below this number have been written */
};

/*
 * Errors, besides EFAULT, EINVAL, E2BIG and ENOMEM:
 *   EPERM    the caller may not control that thread, or is not the user who opened the file
 *   ESRCH    no such thread, or it has been released
 *   EBUSY    the thread has a budget already
 *   ENODEV   IBUDGET_ENGINE_PMU on a machine with no counter, or none of that model, event or PMU
 *   ENOEXEC  the thread runs 32-bit code
 *   EUSERS   the user has max_threads under budget, or ended with their last event unread
 *   EDQUOT   the module has allocated max_memory for the user; open() fails so too
 *   EBADF    the thread has no such descriptor or mapping
 *   EEXIST   the file has a log already
 *   EALREADY the wait to time out or to requeue is over, or there is no EINTR to replace
 *   EACCES   IBUDGET_F_MEMORY was not given, or has ended. IBUDGET_CALL_RETURN: the thread has had
 *            an execve that ends it, whether or not it was given
 *   EIO      the thread's memory cannot be read, or written, at that address
 *   EAGAIN   IBUDGET_M_BY_THREAD: the thread is not held, is stopped, or is slow to get the page;
 *            a write that it has begun still takes place before it runs on.
 *            IBUDGET_C_FAULT: it is stopped. IBUDGET_C_GRANT, IBUDGET_MARK,
 *            IBUDGET_PARTING and IBUDGET_RELAY: it is not held
 *   EOPNOTSUPP  on x86, a hold in front of a call needs Linux 6.8.3, or 6.1.84, 6.6.24 or 6.7.12
 *            of those series
 *   EPIPE    the process that opened the file has closed it or died
 */
#define IBUDGET_IOC 0xBD
#define IBUDGET_INFO _IO(IBUDGET_IOC, 0) /* struct ibudget_info */
#define IBUDGET_ARM _IO(IBUDGET_IOC, 1) /* struct ibudget_request; returns the thread's number */
#define IBUDGET_REARM _IO(IBUDGET_IOC, 2) /* struct ibudget_request; the thread may be running */
#define IBUDGET_QUERY _IO(IBUDGET_IOC, 3) /* struct ibudget_event with @size and @thread set */
#define IBUDGET_CANCEL _IO(IBUDGET_IOC, 4) /* as IBUDGET_QUERY, and releases the thread */
#define IBUDGET_INTERCEPT _IO(IBUDGET_IOC, 5) /* struct ibudget_intercept */
#define IBUDGET_CONTROL _IO(IBUDGET_IOC, 6) /* struct ibudget_control */
#define IBUDGET_LOG_CREATE _IO(IBUDGET_IOC, 7) /* struct ibudget_log_setup */
#define IBUDGET_LOG_ADVANCE _IO(IBUDGET_IOC, 8) /* struct ibudget_log_position */
#define IBUDGET_COPY _IO(IBUDGET_IOC, 9) /* struct ibudget_copy; returns the number of bytes */
#define IBUDGET_IS_SHARED _IO(IBUDGET_IOC, 10) /* struct ibudget_object; returns 1 or 0 */
#define IBUDGET_BORROW _IO(IBUDGET_IOC, 11) /* struct ibudget_object; returns a descriptor */
#define IBUDGET_MARK _IO(IBUDGET_IOC, 12) /* struct ibudget_marks; returns how many are marked */
#define IBUDGET_PARTING _IO(IBUDGET_IOC, 13) /* struct ibudget_parting */
#define IBUDGET_RELAY _IO(IBUDGET_IOC, 14) /* struct ibudget_relay */

/*
 * The generic netlink family, in the initial network namespace. IBUDGET_NL_LIST is a dump, with a
 * message for each thread of the caller's, or with CAP_NET_ADMIN of anyone's. The other commands go
 * to the multicast group, which needs that capability, with the ids of the initial namespaces.
 * Every message has every attribute. A listener that has missed some gets ENOBUFS.
 */
#define IBUDGET_NL_FAMILY "ibudget"
#define IBUDGET_NL_VERSION 1
#define IBUDGET_NL_GROUP "events"

enum ibudget_nl_command {
	IBUDGET_NL_LIST = 1,
	IBUDGET_NL_ARMED, /* a thread has begun to count towards a new limit */
	IBUDGET_NL_EXPIRED, /* each of the rest ends that budget */
	IBUDGET_NL_OVERSHOT,
	IBUDGET_NL_LOST,
	IBUDGET_NL_EXITED,
	IBUDGET_NL_CANCELLED, /* in any other way, a new limit included */
};

enum ibudget_nl_attribute {
	IBUDGET_NL_ATTR_PAD = 1,
	IBUDGET_NL_ATTR_TID, /* u32, as are the next six */
	IBUDGET_NL_ATTR_PID,
	IBUDGET_NL_ATTR_OWNER, /* the process that opened the device */
	IBUDGET_NL_ATTR_UID, /* its user */
	IBUDGET_NL_ATTR_THREAD,
	IBUDGET_NL_ATTR_ENGINE,
	IBUDGET_NL_ATTR_STATE, /* enum ibudget_nl_state */
	IBUDGET_NL_ATTR_NAME, /* string */
	IBUDGET_NL_ATTR_INSTRUCTIONS, /* u64 */
	IBUDGET_NL_ATTR_BUDGET, /* u64: the count to stop at, or IBUDGET_UNLIMITED */
	IBUDGET_NL_ATTR_MAX = IBUDGET_NL_ATTR_BUDGET,
};

enum ibudget_nl_state {
	IBUDGET_NL_AWAITING_EXEC,
	IBUDGET_NL_FOLLOWED,
	IBUDGET_NL_COUNTING,
	IBUDGET_NL_STEPPING,
	IBUDGET_NL_HELD,
};

#endif
