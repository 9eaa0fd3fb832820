// SPDX-License-Identifier: GPL-2.0
#include <sys/reg.h>

#include "arch/manner.h"
#include "arch/x86_64/instruction.h"

/* Where the CPU has AVX, an aligned move of a vector register is atomic. */
#define WIDEST_ATOMIC 16

static bool is_hint(const struct x86_instruction *decoded)
{
	const char *name = ZydisMnemonicGetString(decoded->info.mnemonic);

	return g_str_has_prefix(name, "prefetch") || g_str_has_prefix(name, "cl") ||
	       strstr(name, "maskmov") || decoded->info.avx.mask.mode > ZYDIS_MASK_MODE_DISABLED ||
	       (decoded->info.attributes & (ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE));
}

/* Compilers make a fence of a locked instruction that leaves a word of the stack as it is. */
static bool is_fence(const struct x86_instruction *decoded)
{
	const ZydisDecodedOperand *operands = decoded->operands;

	return (decoded->info.mnemonic == ZYDIS_MNEMONIC_OR ||
		decoded->info.mnemonic == ZYDIS_MNEMONIC_ADD) &&
	       operands[0].mem.base == ZYDIS_REGISTER_RSP &&
	       operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE && !operands[1].imm.value.u;
}

static bool is_update(const struct x86_instruction *decoded)
{
	const ZydisDecodedOperand *first = decoded->operands;

	return first->type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       (first->actions & ZYDIS_OPERAND_ACTION_MASK_READ) &&
	       (first->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
}

struct manner arch_manner(const struct ibudget_record *record, const struct behaviour *behaviour)
{
	struct x86_instruction decoded;

	if (!x86_decode(record->code, record->code_size, &decoded) || is_hint(&decoded) ||
	    (behaviour->is_atomic && is_fence(&decoded)))
		return (struct manner){ FORM_HINT, NO_REGISTER };
	if (behaviour->is_atomic)
		return (struct manner){ FORM_ATOMIC, NO_REGISTER };
	if (decoded.info.attributes & ZYDIS_ATTRIB_HAS_REP)
		return (struct manner){ FORM_BULK, RCX };
	if (behaviour->accesses[0].size > WIDEST_ATOMIC)
		return (struct manner){ FORM_BULK, NO_REGISTER };
	return (struct manner){ is_update(&decoded) ? FORM_UPDATE : FORM_MOVE, NO_REGISTER };
}

uint64_t arch_call_argument(const __u64 *regs, unsigned int index)
{
	static const uint8_t registers[] = { RDI, RSI, RDX, RCX };

	return regs[registers[index]];
}
