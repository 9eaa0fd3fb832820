/* SPDX-License-Identifier: GPL-2.0 */
/* The lists of insn_samples.S. */
#ifndef IBUDGET_INSN_SAMPLES_H
#define IBUDGET_INSN_SAMPLES_H

#include <linux/types.h>

struct sample {
	u8 length;
	/* From here to @displacement: the operand, in ibudget_samples_mov_ss only. */
	bool in_memory;
	s8 base;
	s8 index;
	u8 scale;
	s32 displacement;
	u8 code[20];
};

extern const struct sample ibudget_samples_syscall[];
extern const struct sample ibudget_samples_raise[];
extern const struct sample ibudget_samples_pushf[];
extern const struct sample ibudget_samples_popf[];
extern const struct sample ibudget_samples_rep[];
extern const struct sample ibudget_samples_pause[];
extern const struct sample ibudget_samples_cpuid[];
extern const struct sample ibudget_samples_emulated[];
extern const struct sample ibudget_samples_mov_ss[];
extern const struct sample ibudget_samples_mov_ss_odd[];
extern const struct sample ibudget_samples_opaque[];
extern const struct sample ibudget_samples_branch[];
extern const struct sample ibudget_samples_plain[];

#endif
