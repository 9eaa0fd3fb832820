// SPDX-License-Identifier: LGPL-2.1
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>

#include "lib/restart.h"
#include "os/procfs.h"

#define CALL_NUMBER 8 /* the register */
#define INSTRUCTION_SIZE 4

static unsigned long count_sleeps(pid_t tid)
{
	return procfs_status(tid, "voluntary_ctxt_switches:");
}

static bool has_signal_to_handle(pid_t tid)
{
	return (procfs_signals(tid, "SigPnd:") | procfs_signals(tid, "ShdPnd:")) &
	       procfs_signals(tid, "SigCgt:") & ~procfs_signals(tid, "SigBlk:");
}

/* The result takes the place of the first argument, which ptrace cannot then get back. */
struct blocked_call restart_prepare(pid_t tid)
{
	struct blocked_call call = { .sleeps = count_sleeps(tid) };
	struct proc_file file = procfs_open(PROC_PATH(tid, "syscall"));

	/* NOLINTNEXTLINE(cert-err34-c): the kernel writes the number, six arguments, sp and pc */
	if (sscanf(procfs_next(&file, '\n') ?: "", "%*d %lx %*x %*x %*x %*x %*x %*x %lx",
		   &call.first_argument, &call.pc) != 2)
		call.pc = 0;
	procfs_close(&file);
	return call;
}

/* The stop is one sleep. After any other, the thread may be in a later call at the same pc. */
long restart_rewind(pid_t tid, struct user_regs_struct *regs, const struct blocked_call *call)
{
	if ((long)regs->regs[0] != -EINTR || regs->pc != call->pc ||
	    count_sleeps(tid) != call->sleeps + 1 || has_signal_to_handle(tid))
		return -1;
	regs->regs[0] = call->first_argument;
	regs->pc -= INSTRUCTION_SIZE;
	return (long)regs->regs[CALL_NUMBER];
}
