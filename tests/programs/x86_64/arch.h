/* SPDX-License-Identifier: GPL-2.0 */
/* What the portable test programs need to know about x86-64. */
#ifndef ARCH_H
#define ARCH_H

#include <signal.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <wchar.h>

#include "check.h"

#define NOP_SIZE 1
#define SYSCALL_SIZE 2
#define NR_DEBUG_REGISTERS 4
/* The kernel steps over a tracer's hardware breakpoints and watchpoints. */
#define DEBUG_REGISTER_TRAPS_AGAIN false
/* Looks for a letter with an IFUNC that nothing calls as a program starts. */
#define FIND_BY_IFUNC(text, letter, length) wmemchr(L##text, letter, length)

/* Reads the counter, into the register of a function's result among others. */
#define READ_COUNTER "rdtsc"
#define READ_COUNTER_SIZE 2
#define READ_COUNTER_MARK 0
#define UNDEFINED_INSTRUCTION "ud2"
/* Indexes in an event's registers. */
#define RESULT_INDEX 10
#define PC_INDEX 16
#define FLAGS_INDEX 18
#define THREAD_POINTER_INDEX 21

static inline unsigned long context_pc(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RIP];
}

static inline bool sees_stepping(void)
{
	return __builtin_ia32_readeflags_u64() & 0x100;
}

/* @code with a breakpoint instruction in place of its first one. */
static inline long with_breakpoint(long code)
{
	return (code & ~0xffL) | 0xcc;
}

static inline unsigned long tracee_pc(pid_t tracee)
{
	return ptrace(PTRACE_PEEKUSER, tracee, offsetof(struct user, regs.rip), NULL);
}

/* After a breakpoint instruction at @address has trapped. */
static inline void rewind_tracee(pid_t tracee, unsigned long address)
{
	CHECK_EQ(tracee_pc(tracee), address + 1);
	SYS(ptrace(PTRACE_POKEUSER, tracee, offsetof(struct user, regs.rip), address));
}

static inline void set_debug_register(pid_t tracee, unsigned long address, bool on_write, bool on)
{
	SYS(ptrace(PTRACE_POKEUSER, tracee, offsetof(struct user, u_debugreg[0]), address));
	SYS(ptrace(PTRACE_POKEUSER, tracee, offsetof(struct user, u_debugreg[7]),
		   (on_write ? 0x10000 : 0) | on));
}

/* What docs/reference/limits.md says that an open file costs. */
#define FILE_BYTES 4096

#endif
