// SPDX-License-Identifier: LGPL-2.1
#include <errno.h>

#include "lib/restart.h"

/* The kernel makes the call again, unless a handler runs first: then the result is EINTR. */
#define ERESTARTNOHAND 514
#define CODE_SEGMENT_64 0x33

struct blocked_call restart_prepare(pid_t tid)
{
	(void)tid;
	return (struct blocked_call){ 0 };
}

long restart_rewind(pid_t tid, struct user_regs_struct *regs, const struct blocked_call *call)
{
	(void)tid;
	(void)call;
	if ((long)regs->rax != -EINTR || regs->cs != CODE_SEGMENT_64)
		return -1;
	regs->rax = -ERESTARTNOHAND;
	return (long)regs->orig_rax;
}
