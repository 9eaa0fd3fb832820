/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Exclusive sequences. Every trap clears the CPU's monitor, so a stepped store-exclusive would fail
 * for ever. The module keeps a monitor of its own, and carries out the store as a compare-and-swap
 * against what was loaded. A budget can thus end anywhere in a sequence and add no retry.
 */
#ifndef IBUDGET_ARM64_EXCLUSIVE_H
#define IBUDGET_ARM64_EXCLUSIVE_H

#include <linux/ptrace.h>

#include "machine.h"

struct ibudget_exclusive {
	unsigned long address;
	unsigned int size; /* in bytes, or 0 if nothing has been loaded */
	unsigned int steps_left; /* until the sequence is taken to be abandoned; 0 outside one */
	u64 value[2];
	u64 known[2]; /* the bits of @value that did not go to the zero register */
};

/* Around each step. Neither sleeps. */
void ibudget_exclusive_before(struct ibudget_exclusive *ex, struct pt_regs *regs, u32 insn);
void ibudget_exclusive_after(struct ibudget_exclusive *ex, struct pt_regs *regs, u32 insn);

bool ibudget_exclusive_is_store(u32 insn);
/* Sleeps. Returns IBUDGET_NOT_YET if the store is left to the CPU. */
enum ibudget_progress ibudget_exclusive_store(struct ibudget_exclusive *ex, struct pt_regs *regs,
					      u32 insn);
/* Whether the thread is in a sequence, which it must then step out of. */
bool ibudget_exclusive_is_open(struct ibudget_exclusive *ex, struct pt_regs *regs);

#endif
