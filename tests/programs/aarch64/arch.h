/* SPDX-License-Identifier: GPL-2.0 */
/* What the portable test programs need to know about arm64. */
#ifndef ARCH_H
#define ARCH_H

#include <elf.h>
#include <signal.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <asm/ptrace.h>

#include "check.h"

#define NOP_SIZE 4
#define SYSCALL_SIZE 4
#define NR_DEBUG_REGISTERS 6
/* A tracer has to step over its own hardware breakpoints and watchpoints. */
#define DEBUG_REGISTER_TRAPS_AGAIN true
/* Looks for a letter with an IFUNC that nothing calls as a program starts. */
#define FIND_BY_IFUNC(text, letter, length) memchr(text, letter, length)

/* Reads the counter, into the register of a function's result. */
#define READ_COUNTER "mrs x0, cntvct_el0"
#define READ_COUNTER_SIZE 4
#define READ_COUNTER_MARK 2
#define UNDEFINED_INSTRUCTION "udf 0"
/* Indexes in an event's registers. */
#define RESULT_INDEX 0
#define PC_INDEX 32
#define FLAGS_INDEX 33
#define THREAD_POINTER_INDEX 34

#define BRK_0 0xd4200000L
/* Fields of DBGBCR and DBGWCR. */
#define DEBUG_ENABLE 1
#define DEBUG_ON_STORE (2 << 3)
#define DEBUG_4_BYTES (0xf << 5)

static inline unsigned long context_pc(const ucontext_t *context)
{
	return context->uc_mcontext.pc;
}

/* No instruction reads PSTATE.SS. The barrier keeps a loop of these from being dropped. */
static inline bool sees_stepping(void)
{
	asm volatile("");
	return false;
}

/* @code with a breakpoint instruction in place of its first one. */
static inline long with_breakpoint(long code)
{
	return (code & ~0xffffffffL) | BRK_0;
}

static inline unsigned long tracee_pc(pid_t tracee)
{
	struct user_regs_struct regs;

	SYS(ptrace(PTRACE_GETREGSET, tracee, NT_PRSTATUS, &(struct iovec){ &regs, sizeof(regs) }));
	return regs.pc;
}

/* After a breakpoint instruction at @address has trapped. */
static inline void rewind_tracee(pid_t tracee, unsigned long address)
{
	CHECK_EQ(tracee_pc(tracee), address);
}

static inline void set_debug_register(pid_t tracee, unsigned long address, bool on_write, bool on)
{
	unsigned int control = on * DEBUG_ENABLE | on_write * DEBUG_ON_STORE | DEBUG_4_BYTES;
	struct user_hwdebug_state state = { .dbg_regs[0] = { .addr = address, .ctrl = control } };
	struct iovec first = { &state, offsetof(struct user_hwdebug_state, dbg_regs[1]) };

	SYS(ptrace(PTRACE_SETREGSET, tracee, on_write ? NT_ARM_HW_WATCH : NT_ARM_HW_BREAK, &first));
}

/* What docs/reference/limits.md says that an open file costs. */
#define FILE_BYTES 8192

#endif
