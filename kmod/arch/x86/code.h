/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the current thread's code and operands, without faults that the program would not take. */
#ifndef IBUDGET_X86_CODE_H
#define IBUDGET_X86_CODE_H

#include "arch/arch.h"

bool ibudget_code_peek(unsigned long pc, struct ibudget_insn *insn);
void ibudget_code_read(unsigned long pc, struct ibudget_insn *insn);
bool ibudget_code_read_selector(struct pt_regs *regs, const struct ibudget_insn *insn,
				u16 *selector);

/* The instructions behind which a hardware breakpoint does not fire by itself: see shadow.c. */
bool ibudget_shadow_is_emulated(const struct ibudget_insn *insn);
bool ibudget_shadow_break_behind(struct ibudget_breakpoints *bps, unsigned long end);

#endif
