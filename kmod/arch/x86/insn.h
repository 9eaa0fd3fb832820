/* SPDX-License-Identifier: GPL-2.0 */
/* Tell the few 64-bit instructions that the trap flag does not step plainly from all the others. */
#ifndef IBUDGET_X86_INSN_H
#define IBUDGET_X86_INSN_H

#include <linux/types.h>

#define IBUDGET_MAX_INSN 15

enum ibudget_insn_kind {
	IBUDGET_INSN_PLAIN, /* one trap follows it */
	IBUDGET_INSN_SYSCALL, /* syscall and int 0x80: no trap follows */
	IBUDGET_INSN_RAISE, /* int3, int1 and int N: a signal follows, and no trap */
	IBUDGET_INSN_PUSHF, /* shows the trap flag to the program */
	IBUDGET_INSN_POPF, /* popf and iret replace the trap flag */
	IBUDGET_INSN_REP, /* traps after each lap */
	IBUDGET_INSN_PAUSE, /* QEMU raises no trap after it */
	IBUDGET_INSN_CPUID, /* nor does a careless hypervisor after this */
	IBUDGET_INSN_EMULATED, /* faults, and the kernel may carry it out, with no trap */
	IBUDGET_INSN_MOV_SS, /* puts the trap off until after the next instruction */
	IBUDGET_INSN_OPAQUE, /* sysenter, or unreadable: if it runs, we cannot say what ran */
	IBUDGET_INSN_TRUNCATED, /* more bytes are needed */
};

#define IBUDGET_NO_REG (-1)
#define IBUDGET_RIP_REG 16

/* A register, or memory at base + (index << scale) + displacement. Registers are as encoded. */
struct ibudget_operand {
	bool in_memory;
	bool odd_address; /* with a segment base, or cut to 32 bits */
	s8 base;
	s8 index;
	u8 scale;
	s32 displacement;
};

struct ibudget_insn {
	enum ibudget_insn_kind kind;
	u8 length; /* not known for a plain one */
	bool is_branch; /* a conditional jump, which is a plain instruction */
	struct ibudget_operand operand; /* of IBUDGET_INSN_MOV_SS */
};

void ibudget_insn_classify(const u8 *code, size_t size, struct ibudget_insn *insn);

#endif
