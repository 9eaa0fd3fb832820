/* SPDX-License-Identifier: GPL-2.0 */
/*
 * IBUDGET_COPY: an owner reads and writes a thread's memory.
 *
 * Whoever arms a thread is the thread itself or its tracer, and so *vouches* that the owner may
 * change what its program does. They may *grant* its memory too. Both are for one program. They are
 * renewed by an execve that leaves the thread in its security domain, and go to the threads and
 * processes that it creates.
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

	/* Once the thread is published: written by itself, or under its lock while it is held. */
	bool vouched, granted;
	u64 exec_id; /* the self_exec_id of the program that they are for */
	bool key_bars_reads, key_bars_writes; /* protection key 0, as of its latest event */

	/* IBUDGET_PARTING. Written as those above are. */
	unsigned long parting_address; /* or 0 */
	u32 parting_value;

	struct ibudget_transfer *transfer; /* a copy for the thread to make; taken with xchg() */
};

/* @exec_id is that of the program which the giver could reach. */
void ibudget_memory_vouch(struct ibudget_memory *memory, u64 exec_id, bool grants);
/* Whether each covers the program that the thread runs now. Any context. */
bool ibudget_memory_is_vouched(const struct ibudget_memory *memory);
bool ibudget_memory_is_granted(const struct ibudget_memory *memory);
/* At sched_process_exec, once it is known whether the thread is denied. */
void ibudget_memory_exec(struct ibudget_memory *memory, const struct linux_binprm *bprm);
/* In the thread. Any context. */
void ibudget_memory_note_keys(struct ibudget_memory *memory);
/* In the thread as it waits in a hold, with no lock. */
void ibudget_memory_run_transfer(struct ibudget_memory *memory);

/* Sleeps. Writes to code, unless @task has left the program that has @exec_id. */
void ibudget_memory_poke(struct task_struct *task, u64 exec_id, unsigned long address, void *bytes,
			 int size);
/* Before the thread is published, in its creator. */
void ibudget_memory_inherit_parting(struct ibudget_memory *memory,
				    const struct ibudget_memory *creator);
/* Sleeps. Stores the parting word, if there is one. */
void ibudget_memory_part(struct ibudget_memory *memory);

/* In an ioctl: whether the caller may reach the memory. Returns 0 or an error. */
int ibudget_memory_check(const struct ibudget_memory *memory);
/* Sleeps. The same, and after a 0 the thread starts no other program until the unlock. */
int ibudget_memory_lock(const struct ibudget_memory *memory);
void ibudget_memory_unlock(const struct ibudget_memory *memory);
/* In the ioctl. Returns the caller's copy of the thread's descriptor @fd, or an error. */
int ibudget_memory_borrow(struct ibudget_memory *memory, int fd);
/* In the ioctl. Returns the number of bytes, or an error. */
int ibudget_memory_copy(struct ibudget_memory *memory, struct ibudget_quota *quota,
			const struct ibudget_copy *copy);

#endif
