/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Under FRED, the frame of a system call, an int or an exec is marked as a software event. A return
 * to such a frame with the trap flag set raises that event's step trap, before any instruction.
 */
#ifndef IBUDGET_X86_FRED_H
#define IBUDGET_X86_FRED_H

#include <linux/bits.h>
#include <asm/ptrace.h>

/* In the word of ss. Without FRED, all but the selector's 16 bits are zero there. */
#define IBUDGET_FRED_SOFTWARE_EVENT BIT(17)

static inline unsigned long *ibudget_fred_word(struct pt_regs *regs)
{
	return (void *)regs + offsetof(struct pt_regs, ss);
}

/* For a frame whose event is owed no trap. */
static inline void ibudget_fred_unmark(struct pt_regs *regs)
{
	*ibudget_fred_word(regs) &= ~IBUDGET_FRED_SOFTWARE_EVENT;
}

/*
 * For a frame that is about to be stepped. Returns whether its first trap will come with no
 * instruction behind it: the program or its debugger is owed that one, but we are not.
 */
static inline bool ibudget_fred_prepare_step(struct pt_regs *regs, bool our_trap_flag)
{
	if (our_trap_flag)
		ibudget_fred_unmark(regs);
	return (*ibudget_fred_word(regs) & IBUDGET_FRED_SOFTWARE_EVENT) &&
	       (regs->flags & X86_EFLAGS_TF);
}

#endif
