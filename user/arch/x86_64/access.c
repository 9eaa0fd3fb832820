// SPDX-License-Identifier: GPL-2.0
#include <sys/reg.h>
#include <unistd.h>

#include "arch/access.h"
#include "arch/x86_64/instruction.h"

static uint8_t index_of(ZydisRegister name)
{
	static const uint8_t by_encoding[] = { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI,
					       R8,  R9,	 R10, R11, R12, R13, R14, R15 };

	if (ZydisRegisterGetClass(name) != ZYDIS_REGCLASS_GPR64)
		return NO_REGISTER;
	return by_encoding[ZydisRegisterGetId(name)];
}

static bool touches_memory(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       operand->mem.type == ZYDIS_MEMOP_TYPE_MEM && operand->size &&
	       !(operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
		 operand->mem.base == ZYDIS_REGISTER_RSP);
}

static struct access access_of(const ZydisDecodedOperand *operand, uint64_t next_pc)
{
	return (struct access){
		.offset = operand->mem.disp.value +
			  (int64_t)(operand->mem.base == ZYDIS_REGISTER_RIP ? next_pc : 0),
		.segment = operand->mem.segment == ZYDIS_REGISTER_FS ? FS_BASE : NO_REGISTER,
		.base = index_of(operand->mem.base),
		.index = index_of(operand->mem.index),
		.scale = operand->mem.scale,
		.size = MIN(howmany(operand->size, 8), UINT8_MAX),
		.writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
	};
}

static enum flow flow_of(const struct x86_instruction *decoded)
{
	const ZydisDecodedOperand *first = decoded->operands;
	bool is_through_table =
		first->type == ZYDIS_OPERAND_TYPE_MEMORY && first->mem.base == ZYDIS_REGISTER_RIP;

	switch (decoded->info.meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return FLOW_FORK;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return is_through_table ? FLOW_PLT_STUB : FLOW_JUMP;
	case ZYDIS_CATEGORY_CALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_RET:
		return FLOW_RETURN;
	case ZYDIS_CATEGORY_SYSCALL:
		return FLOW_SYSCALL;
	case ZYDIS_CATEGORY_PUSH:
		return is_through_table || first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE ?
			       FLOW_PLT_STUB :
			       FLOW_ON;
	default:
		return decoded->info.mnemonic == ZYDIS_MNEMONIC_ENDBR64 ? FLOW_PLT_STUB : FLOW_ON;
	}
}

struct behaviour arch_behaviour(const struct ibudget_record *record)
{
	struct behaviour behaviour = { 0 };
	struct x86_instruction decoded;
	enum category category;

	if (!x86_decode(record->code, record->code_size, &decoded))
		return behaviour;
	category = x86_category(&decoded);
	behaviour.length = decoded.info.length;
	behaviour.flow = flow_of(&decoded);
	behaviour.is_atomic = category == CATEGORY_ATOMIC;
	behaviour.may_lock = decoded.info.mnemonic == ZYDIS_MNEMONIC_CMPXCHG;
	if (behaviour.flow == FLOW_FORK)
		ZydisCalcAbsoluteAddress(&decoded.info, decoded.operands, record->pc,
					 &behaviour.target);
	for (size_t i = 0; i < decoded.info.operand_count && category != CATEGORY_NOP; i++) {
		if (touches_memory(&decoded.operands[i]) && behaviour.nr_accesses < MAX_ACCESSES)
			behaviour.accesses[behaviour.nr_accesses++] =
				access_of(&decoded.operands[i], record->pc + behaviour.length);
	}
	return behaviour;
}

long arch_syscall_number(const __u64 *regs)
{
	return (long)regs[RAX];
}
