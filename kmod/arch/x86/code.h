/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the current thread's code and operands, without faults that the program would not take. */
#ifndef IBUDGET_X86_CODE_H
#define IBUDGET_X86_CODE_H

#include <linux/ptrace.h>

#include "arch/x86/insn.h"

bool ibudget_code_peek(unsigned long pc, struct ibudget_insn *insn);
void ibudget_code_read(unsigned long pc, struct ibudget_insn *insn);
bool ibudget_code_read_selector(struct pt_regs *regs, const struct ibudget_insn *insn,
				u16 *selector);

#endif
