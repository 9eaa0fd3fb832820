// SPDX-License-Identifier: GPL-2.0
#include "arch/aarch64/instruction.h"
#include "arch/decision.h"
#include "base/random.h"

#define TESTS "cbz cbnz tbz tbnz cmp cmn tst ccmp ccmn"
#define FLAG_SETTERS "adds subs ands bics negs adcs sbcs"

/* The flags say too little, so it goes by each register that a comparison names. */
uint64_t arch_decision(const struct ibudget_record *record, const __u64 *regs)
{
	struct a64_instruction decoded;
	g_auto(GStrv) operands = NULL;
	uint64_t digest = 0;

	if (!a64_decode(record->code, record->code_size, record->pc, &decoded) ||
	    !a64_is(&decoded, TESTS " " FLAG_SETTERS))
		return 0;
	operands = g_strsplit(decoded.operands, ", ", 0);
	for (char **name = operands + a64_is(&decoded, FLAG_SETTERS); *name; name++) {
		guint64 number;

		if ((**name == 'x' || **name == 'w') &&
		    g_ascii_string_to_unsigned(*name + 1, 10, 0, A64_LR, &number, NULL))
			digest = random_mix(digest + regs[number]);
	}
	return digest | 1;
}
