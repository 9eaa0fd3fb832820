/* SPDX-License-Identifier: GPL-2.0 */
/* The registers of a thread that ptrace has stopped at a system call. */
#ifndef IBUDGET_ARCH_DETOUR_H
#define IBUDGET_ARCH_DETOUR_H

#include <linux/ibudget.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

/* For a stop on the way in: puts @call in place of its own. The caller then writes @regs back. */
bool arch_redirect_call(pid_t tid, struct user_regs_struct *regs,
			const struct ibudget_substitute *call);
/* From the registers of such a stop to those in front of the call. */
void arch_rewind_call(struct user_regs_struct *regs);
/* For a stop behind a call that had @first_arg: rewinds that if it has failed with EINTR. */
void arch_rewind_if_cut(struct user_regs_struct *regs, uint64_t first_arg);

#endif
