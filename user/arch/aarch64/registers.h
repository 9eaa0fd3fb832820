/* SPDX-License-Identifier: GPL-2.0 */
/* Where an event has each register, for the files of this directory. xN is at N. */
#ifndef IBUDGET_ARCH_AARCH64_REGISTERS_H
#define IBUDGET_ARCH_AARCH64_REGISTERS_H

enum {
	A64_RESULT = 0,
	A64_CALL_NUMBER = 8,
	A64_LR = 30,
	A64_SP,
	A64_PC,
	A64_PSTATE,
	A64_TPIDR,
};

#endif
