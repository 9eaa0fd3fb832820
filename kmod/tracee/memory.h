/* SPDX-License-Identifier: GPL-2.0 */
/*
 * IBUDGET_COPY: an owner reads and writes a thread's memory.
 *
 * The right is a *grant* from whoever arms the thread: the thread itself or its tracer, which have
 * that access already. A grant is for one program. It is renewed by an execve that leaves the thread
 * in its security domain, and goes to the threads and processes that it creates.
 */
#ifndef IBUDGET_MEMORY_H
#define IBUDGET_MEMORY_H

#include "base/access.h"
#include "base/kick.h"
#include "base/quota.h"
#include "core/budget.h"

struct ibudget_memory {
	struct ibudget_kick *kick;
	const struct ibudget_owner *owner;
	const struct ibudget_budget *budget;

	/* Written by the thread alone, once it is published. */
	bool granted;
	u64 exec_id; /* the self_exec_id of the program that the grant is for */
	bool key_bars_reads, key_bars_writes; /* protection key 0, as of its latest event */

	struct ibudget_transfer *transfer; /* a copy for the thread to make; taken with xchg() */
};

/* Before the thread is published. @exec_id is that of the program which the giver could reach. */
void ibudget_memory_grant(struct ibudget_memory *memory, u64 exec_id);
/* Whether the grant covers the program that the thread runs now. Any context. */
bool ibudget_memory_is_granted(const struct ibudget_memory *memory);
/* At sched_process_exec, once it is known whether the thread is denied. */
void ibudget_memory_exec(struct ibudget_memory *memory, const struct linux_binprm *bprm);
/* In the thread. Any context. */
void ibudget_memory_note_keys(struct ibudget_memory *memory);
/* In the thread as it waits in a hold, with no lock. */
void ibudget_memory_run_transfer(struct ibudget_memory *memory);

/* In an ioctl: whether the caller may reach the memory. Returns 0 or an error. */
int ibudget_memory_check(const struct ibudget_memory *memory);
/* In the ioctl. Returns the number of bytes, or an error. */
int ibudget_memory_copy(struct ibudget_memory *memory, struct ibudget_quota *quota,
			const struct ibudget_copy *copy);

#endif
