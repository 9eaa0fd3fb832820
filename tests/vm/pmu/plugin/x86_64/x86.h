/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VPMU_X86_H
#define VPMU_X86_H

#include "../pmu.h"

#define TRAP_FLAG BIT(8)

/* In gdb's order. */
enum x86_register {
	RAX,
	RBX,
	RCX,
	RDX,
	RSP = 7,
	RIP = 16,
	RFLAGS
};

/* The instructions that the PMU treats apart from the rest. */
enum kind {
	KIND_PLAIN,
	KIND_CONDITIONAL_JUMP,
	KIND_NEAR_JUMP, /* or call or return */
	KIND_FAR_JUMP, /* likewise, and iret */
	KIND_SYSRET, /* or sysexit */
	KIND_REP,
	KIND_LOCKED,
	KIND_X87_CLEAR, /* fnclex, fninit and fnsave */
	KIND_CPUID,
	KIND_WRMSR,
	KIND_RDMSR,
	KIND_RDPMC,
	KIND_IDLE,
	KINDS,
};

/* decode.c */
enum kind kind_of(const struct qemu_plugin_insn *insn);

/* emulate.c. In the callback of an instruction, after vm_take_over(). */
void emulate_cpuid(unsigned int cpu);
void __attribute__((noreturn)) emulate_end(unsigned int cpu, size_t size);

/* errata.c */
void errata_watch_module(struct qemu_plugin_tb *tb);

#endif
