/* SPDX-License-Identifier: GPL-2.0 */
/* What x86-64 keeps for a thread. */
#ifndef IBUDGET_X86_STATE_H
#define IBUDGET_X86_STATE_H

#include <asm/cpufeature.h>

#include "arch/x86/insn.h"
#include "arch/x86/speclock.h"

#define IBUDGET_BREAKPOINT_SI_CODE SI_KERNEL
/* The escape to the two-byte opcodes becomes push cs, which 64-bit code does not have. */
#define IBUDGET_UNMARKED_BYTE 0x0f
#define IBUDGET_MARKED_BYTE 0x0e
/* Behind an interrupted call: the pc that a tracer would see as the signal is delivered. */
#define ibudget_arch_interrupted_pc instruction_pointer

#define ibudget_arch_is_virtual() boot_cpu_has(X86_FEATURE_HYPERVISOR)

/* Only arm64 needs to know which other threads can run: see its company.h. */
struct ibudget_company {
};
struct ibudget_member {
};

#define ibudget_company_init(company) ((void)(company))
#define ibudget_company_join(member, company, task) ((void)(member), (void)(company), (void)(task))
#define ibudget_company_set_still(member, still) ((void)(member), (void)(still))
#define ibudget_company_leave(member) ((void)(member))

/* The instruction that the thread has been sent to run. */
struct ibudget_step {
	struct ibudget_insn insn;
	unsigned long pc;
	struct ibudget_member member;
	bool active;
	bool our_trap_flag; /* the flag is set by us, and not by the program or its debugger */
	bool trap_comes_first; /* FRED will raise one for that foreign flag before the instruction */
	bool restart; /* the kernel has yet to move the pc back to this system call */
	u8 __user *pushed_trap_flag; /* the byte of a pushf that still shows our flag */
};

static inline bool ibudget_step_is_active(const struct ibudget_step *step)
{
	return step->active;
}

/* Whether its trap is to raise no signal. */
static inline bool ibudget_step_is_ours(const struct ibudget_step *step)
{
	return step->active && step->our_trap_flag;
}

#endif
