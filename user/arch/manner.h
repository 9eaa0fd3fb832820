/* SPDX-License-Identifier: GPL-2.0 */
/* What the form of an access says of the source code behind it. Each architecture has its own. */
#ifndef IBUDGET_ARCH_MANNER_H
#define IBUDGET_ARCH_MANNER_H

#include "arch/access.h"

enum form {
	FORM_MOVE, /* which an atomic load or store may be too */
	FORM_ATOMIC,
	FORM_UPDATE, /* reads and writes with no lock. LLVM makes one of an atomic load and store. */
	FORM_BULK, /* more than any atomic load or store moves */
	FORM_HINT, /* names memory, and need not touch all of that */
};

struct manner {
	enum form form;
	uint8_t laps; /* the register that says how often it is repeated, upwards; or NO_REGISTER */
};

/* For an instruction with an access. */
struct manner arch_manner(const struct ibudget_record *record, const struct behaviour *behaviour);
/* In front of a call, or of a jump to a function. @index is below 4. */
uint64_t arch_call_argument(const __u64 *regs, unsigned int index);

#endif
