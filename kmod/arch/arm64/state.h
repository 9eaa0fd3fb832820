/* SPDX-License-Identifier: GPL-2.0 */
/* What arm64 keeps for a thread. */
#ifndef IBUDGET_ARM64_STATE_H
#define IBUDGET_ARM64_STATE_H

#include "arch/arm64/attempt.h"
#include "arch/arm64/exclusive.h"

#define IBUDGET_BREAKPOINT_SI_CODE TRAP_BRKPT
/* The op1 of an mrs goes from 3, which has the registers of EL0, to 7, which has none of them. */
#define IBUDGET_UNMARKED_BYTE 0x3b
#define IBUDGET_MARKED_BYTE 0x3f
/* Behind an interrupted call: the pc that a tracer would see as the signal is delivered. */
#define ibudget_arch_interrupted_pc ibudget_arch_next_pc

/* No register says so. */
#define ibudget_arch_is_virtual() false

/* Only AMD's CPUs have speculative locks: see x86's speclock.c. */
struct ibudget_speclock {
	bool seen;
};

#define ibudget_speclock_is_known(speclock) ((void)(speclock), true)
#define ibudget_speclock_probe(speclock) ((void)(speclock), true)
#define ibudget_speclock_check(speclock) ((void)(speclock))

/* What brings the thread back into the kernel after its instruction. */
enum ibudget_step_means {
	IBUDGET_STEP_INACTIVE,
	IBUDGET_STEP_OUR_FLAG,
	IBUDGET_STEP_FOREIGN_FLAG, /* a debugger's, or the kernel's own */
	IBUDGET_STEP_SYSCALL, /* the instruction itself */
	IBUDGET_STEP_ATTEMPT, /* a breakpoint on each way out of an exclusive sequence */
	IBUDGET_STEP_BLIND, /* a breakpoint, with luck: what runs until then is unknown */
};

/* The instruction that the thread has been sent to run. */
struct ibudget_step {
	enum ibudget_step_means means;
	unsigned long pc;
	u32 insn;
	bool restart; /* the kernel has yet to move the pc back to this system call */
	bool trap_was_due; /* a foreign step traps before it runs anything */
	bool emulated; /* the kernel has carried it out */
	bool loss_is_known; /* to the owner, in front of a blind attempt */
	struct ibudget_exclusive exclusive;
	struct ibudget_attempt attempt;
	struct ibudget_member member;
};

static inline bool ibudget_step_is_active(const struct ibudget_step *step)
{
	return step->means != IBUDGET_STEP_INACTIVE;
}

/* Whether its trap is to raise no signal. */
static inline bool ibudget_step_is_ours(const struct ibudget_step *step)
{
	return step->means == IBUDGET_STEP_OUR_FLAG;
}

/* The kernel has carried the instruction out. The return from that clears the CPU's monitor. */
static inline void ibudget_step_emulated(struct ibudget_step *step)
{
	step->emulated = true;
	step->exclusive.size = 0;
}

#endif
