// SPDX-License-Identifier: GPL-2.0
/* Zydis groups instructions by the extension that brought them. A mix goes by what they do. */
#include "arch/x86_64/instruction.h"

/* All that the instruction does to memory that its text names. */
static ZydisOperandActions memory_actions(const struct x86_instruction *decoded)
{
	ZydisOperandActions actions = 0;

	for (size_t i = 0; i < decoded->info.operand_count_visible; i++) {
		if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
			actions |= decoded->operands[i].actions;
	}
	return actions;
}

static enum category of_move(const struct x86_instruction *decoded)
{
	ZydisOperandActions actions = memory_actions(decoded);

	if (actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		return CATEGORY_STORE;
	return actions ? CATEGORY_LOAD : CATEGORY_MOVE;
}

static bool has_vector_register(const struct x86_instruction *decoded)
{
	for (size_t i = 0; i < decoded->info.operand_count_visible; i++) {
		if (decoded->operands[i].type != ZYDIS_OPERAND_TYPE_REGISTER)
			continue;
		switch (ZydisRegisterGetClass(decoded->operands[i].reg.value)) {
		case ZYDIS_REGCLASS_MMX:
		case ZYDIS_REGCLASS_XMM:
		case ZYDIS_REGCLASS_YMM:
		case ZYDIS_REGCLASS_ZMM:
		case ZYDIS_REGCLASS_TMM:
		case ZYDIS_REGCLASS_MASK:
			return true;
		default:
			break;
		}
	}
	return false;
}

/* addsd and cvttss2si, but not the packed pminsd or vbroadcastsd. */
static bool is_scalar_float(const char *name)
{
	static const char *const types[] = { "ss", "sd", "sh" };
	const char *stem = name + (*name == 'v');

	if (*stem == 'p' || *stem == 'k' || strstr(stem, "broadcast"))
		return false;
	for (size_t i = 0; i < ZYAN_ARRAY_LENGTH(types); i++) {
		const char *source = strstr(stem, types[i]);

		if (!strcmp(strchr(stem, '\0') - 2, types[i]) || (source && source[2] == '2'))
			return true;
	}
	return false;
}

static enum category of_float(const char *name)
{
	if (strstr(name, "mul") || strstr(name, "madd") || strstr(name, "msub"))
		return CATEGORY_FLOAT_MULTIPLY;
	if (strstr(name, "add") || strstr(name, "sub"))
		return CATEGORY_FLOAT_ADD;
	return strstr(name, "div") ? CATEGORY_FLOAT_DIVIDE : CATEGORY_FLOAT_OTHER;
}

/* These come before the group, which is too wide for them. */
static enum category by_mnemonic(const struct x86_instruction *decoded)
{
	switch (decoded->info.mnemonic) {
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_ADC:
	case ZYDIS_MNEMONIC_ADCX:
	case ZYDIS_MNEMONIC_ADOX:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_SBB:
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
	case ZYDIS_MNEMONIC_NEG:
	case ZYDIS_MNEMONIC_LEA:
		return CATEGORY_INTEGER_ADD;
	case ZYDIS_MNEMONIC_MUL:
	case ZYDIS_MNEMONIC_MULX:
	case ZYDIS_MNEMONIC_IMUL:
		return CATEGORY_INTEGER_MULTIPLY;
	case ZYDIS_MNEMONIC_DIV:
	case ZYDIS_MNEMONIC_IDIV:
		return CATEGORY_INTEGER_DIVIDE;
	case ZYDIS_MNEMONIC_CMP:
	case ZYDIS_MNEMONIC_TEST:
		return CATEGORY_COMPARE;
	case ZYDIS_MNEMONIC_POPCNT:
	case ZYDIS_MNEMONIC_BSWAP:
	case ZYDIS_MNEMONIC_CRC32:
		return CATEGORY_LOGIC;
	case ZYDIS_MNEMONIC_ENTER:
	case ZYDIS_MNEMONIC_LEAVE:
		return CATEGORY_STACK;
	case ZYDIS_MNEMONIC_XCHG:
		return memory_actions(decoded) ? CATEGORY_ATOMIC : CATEGORY_MOVE;
	case ZYDIS_MNEMONIC_LFENCE:
	case ZYDIS_MNEMONIC_MFENCE:
	case ZYDIS_MNEMONIC_SFENCE:
		return CATEGORY_ATOMIC;
	case ZYDIS_MNEMONIC_CPUID:
		return CATEGORY_SYSTEM;
	case ZYDIS_MNEMONIC_ENDBR32:
	case ZYDIS_MNEMONIC_ENDBR64:
	case ZYDIS_MNEMONIC_PAUSE:
		return CATEGORY_NOP;
	case ZYDIS_MNEMONIC_VZEROALL:
	case ZYDIS_MNEMONIC_VZEROUPPER:
	case ZYDIS_MNEMONIC_EMMS:
		return CATEGORY_VECTOR;
	case ZYDIS_MNEMONIC_FLD:
	case ZYDIS_MNEMONIC_FST:
	case ZYDIS_MNEMONIC_FSTP:
		return of_move(decoded);
	default:
		return CATEGORY_OTHER;
	}
}

static enum category by_group(const struct x86_instruction *decoded)
{
	switch (decoded->info.meta.category) {
	case ZYDIS_CATEGORY_CALL:
	case ZYDIS_CATEGORY_RET:
	case ZYDIS_CATEGORY_COND_BR:
	case ZYDIS_CATEGORY_UNCOND_BR:
		return CATEGORY_BRANCH;
	case ZYDIS_CATEGORY_PUSH:
	case ZYDIS_CATEGORY_POP:
		return CATEGORY_STACK;
	case ZYDIS_CATEGORY_DATAXFER:
	case ZYDIS_CATEGORY_CMOV:
	case ZYDIS_CATEGORY_CONVERT:
		return of_move(decoded);
	case ZYDIS_CATEGORY_STRINGOP:
		return CATEGORY_STRING;
	case ZYDIS_CATEGORY_LOGICAL:
	case ZYDIS_CATEGORY_SHIFT:
	case ZYDIS_CATEGORY_ROTATE:
	case ZYDIS_CATEGORY_BITBYTE:
	case ZYDIS_CATEGORY_BMI1:
	case ZYDIS_CATEGORY_BMI2:
	case ZYDIS_CATEGORY_LZCNT:
	case ZYDIS_CATEGORY_TBM:
	case ZYDIS_CATEGORY_SETCC:
	case ZYDIS_CATEGORY_FLAGOP:
		return CATEGORY_LOGIC;
	case ZYDIS_CATEGORY_SYSCALL:
	case ZYDIS_CATEGORY_INTERRUPT:
	case ZYDIS_CATEGORY_SYSTEM:
	case ZYDIS_CATEGORY_IO:
	case ZYDIS_CATEGORY_IOSTRINGOP:
	case ZYDIS_CATEGORY_XSAVE:
	case ZYDIS_CATEGORY_XSAVEOPT:
	case ZYDIS_CATEGORY_RDPID:
	case ZYDIS_CATEGORY_RDRAND:
	case ZYDIS_CATEGORY_RDSEED:
	case ZYDIS_CATEGORY_RDWRFSGS:
	case ZYDIS_CATEGORY_PKU:
	case ZYDIS_CATEGORY_SERIALIZE:
		return CATEGORY_SYSTEM;
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
		return CATEGORY_NOP;
	default:
		return CATEGORY_OTHER;
	}
}

enum category x86_category(const struct x86_instruction *decoded)
{
	const char *name = ZydisMnemonicGetString(decoded->info.mnemonic);
	ZydisInstructionCategory group = decoded->info.meta.category;
	enum category category = by_mnemonic(decoded);

	if (decoded->info.attributes & ZYDIS_ATTRIB_HAS_LOCK)
		return CATEGORY_ATOMIC;
	if (category != CATEGORY_OTHER)
		return category;
	if (group == ZYDIS_CATEGORY_X87_ALU || group == ZYDIS_CATEGORY_FCMOV)
		return of_float(name);
	if (!has_vector_register(decoded))
		/* A conversion from memory to an integer register names no other. */
		return strstr(name, "cvt") ? CATEGORY_FLOAT_OTHER : by_group(decoded);
	if (!is_scalar_float(name))
		return CATEGORY_VECTOR;
	return group == ZYDIS_CATEGORY_DATAXFER ? of_move(decoded) : of_float(name);
}
