// SPDX-License-Identifier: GPL-2.0
#include "arch/aarch64/instruction.h"
#include "arch/manner.h"

/* With LSE2, an aligned ldp or stp is atomic. */
#define WIDEST_ATOMIC 16

static enum form form_of(const struct a64_instruction *decoded, const struct behaviour *behaviour)
{
	if (behaviour->is_atomic || a64_is(decoded, "ldar* ldap* ldlar* ldiapp stl* stilp"))
		return FORM_ATOMIC;
	/* A predicate leaves lanes out. */
	if (strstr(decoded->operands, ", p"))
		return FORM_HINT;
	return behaviour->accesses[0].size > WIDEST_ATOMIC ? FORM_BULK : FORM_MOVE;
}

struct manner arch_manner(const struct ibudget_record *record, const struct behaviour *behaviour)
{
	struct a64_instruction decoded;

	if (!a64_decode(record->code, record->code_size, record->pc, &decoded))
		return (struct manner){ FORM_HINT, NO_REGISTER };
	return (struct manner){ form_of(&decoded, behaviour), NO_REGISTER };
}

uint64_t arch_call_argument(const __u64 *regs, unsigned int index)
{
	return regs[index];
}
