/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Exclusive sequences. Every trap clears the CPU's monitor, so a stepped store-exclusive would fail
 * for ever. The module keeps a monitor of its own, and carries out the store as a compare-and-swap
 * against what was loaded. A budget can thus end anywhere in a sequence and add no retry.
 *
 * That misses a value that is changed and changed back. If only registers are used between the load
 * and the store, no program can tell: it is as if all of the sequence had run at the store. If not,
 * the store succeeds only where no other thread can have run.
 */
#ifndef IBUDGET_ARM64_EXCLUSIVE_H
#define IBUDGET_ARM64_EXCLUSIVE_H

#include <linux/ptrace.h>

#include "arch/arm64/company.h"
#include "core/budget.h"

/* The architecture promises progress only to sequences of at most 128 bytes. */
#define IBUDGET_MAX_SEQUENCE 32
/* After so many, an exclusive sequence gets through at the cost of an exact stop or count. */
#define IBUDGET_MAX_REFUSALS 8

struct ibudget_exclusive {
	unsigned long load; /* its pc */
	unsigned long address;
	unsigned int size; /* in bytes, or 0 if nothing has been loaded */
	unsigned int steps_left; /* until the sequence is taken to be abandoned; 0 outside one */
	u64 value[2];
	u64 known[2]; /* the bits of @value that did not go to the zero register */
	bool accessed; /* an instruction since the load has gone beyond the registers */
	struct ibudget_writers writers; /* since the load, or at least since the first access */
	unsigned int refusals; /* stores that were failed for running company, since one was not */
	unsigned int chances; /* how often a starved sequence has had one */
	unsigned long refused_load, refused_store; /* of the sequence that is to get through */
};

/* Around each step. */
void ibudget_exclusive_before_load(struct ibudget_exclusive *ex, struct pt_regs *regs, u32 insn);
void ibudget_exclusive_after(struct ibudget_exclusive *ex, struct pt_regs *regs, u32 insn);
void ibudget_exclusive_close(struct ibudget_exclusive *ex);

bool ibudget_is_exclusive(u32 insn);
bool ibudget_exclusive_is_load(u32 insn);
bool ibudget_exclusive_is_store(u32 insn);
bool ibudget_is_branch(u32 insn);
/* Whether it may read or change more than registers. */
bool ibudget_exclusive_is_access(u32 insn);
/* Whether it is sure to complete in user mode or to fault, and does not branch. */
bool ibudget_exclusive_falls_through(u32 insn);
/* Returns IBUDGET_NOT_YET if the store is left to the CPU. */
enum ibudget_progress ibudget_exclusive_store(struct ibudget_exclusive *ex,
					      const struct ibudget_member *self,
					      struct pt_regs *regs, u32 insn);
/* Whether the thread is in a sequence, which it must then step out of. */
bool ibudget_exclusive_is_open(struct ibudget_exclusive *ex, struct pt_regs *regs);

#endif
