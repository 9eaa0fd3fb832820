// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <llvm/Config/llvm-config.h>
#include <stdio.h>

#include "arch/aarch64/instruction.h"

#if LLVM_VERSION_MAJOR < 16
#define WIDE_SME "+sme-f64,+sme-i64"
#else
#define WIDE_SME "+sme-f64f64,+sme-i16i64"
#endif

/* LLVM 14 has no name for all of them. The versions bring in what they make mandatory. */
#define FEATURES                                                                                   \
	"+v8.8a,+v9.3a,+aes,+sha2,+sha3,+sm4,+fullfp16,+fp16fml,+f32mm,+f64mm,+ls64,+mte,+rand,"   \
	"+spe,+tme,+sve2-aes,+sve2-bitperm,+sve2-sha3,+sve2-sm4,+sme," WIDE_SME

static LLVMDisasmContextRef disassembler(void)
{
	static LLVMDisasmContextRef context;

	if (context)
		return context;
	LLVMInitializeAArch64TargetInfo();
	LLVMInitializeAArch64TargetMC();
	LLVMInitializeAArch64Disassembler();
	context = must(LLVMCreateDisasmCPUFeatures("aarch64-linux-gnu", "generic", FEATURES, NULL,
						   0, NULL, NULL));
	return context;
}

static bool is_relative(const struct a64_instruction *decoded)
{
	return !strchr(decoded->operands, '[') &&
	       a64_is(decoded, "b bl adr adrp ldr ldrsw prfm " A64_FORKS);
}

/* LLVM gives the distance, as the last operand. */
static void make_absolute(struct a64_instruction *decoded, uint64_t pc)
{
	char *distance = strrchr(decoded->operands, '#');

	if (!distance)
		return;
	if (a64_is(decoded, "adrp"))
		pc -= pc % A64_PAGE;
	decoded->target = pc + strtoll(distance + 1, NULL, 0);
	snprintf(distance, decoded->operands + sizeof(decoded->operands) - distance, "0x%" PRIx64,
		 decoded->target);
}

bool a64_decode(const uint8_t *code, size_t size, uint64_t pc, struct a64_instruction *decoded)
{
	char text[DISASSEMBLY_SIZE], *rest = text;

	if (!LLVMDisasmInstruction(disassembler(), (uint8_t *)code, size, pc, text, sizeof(text)))
		return false;
	*decoded = (struct a64_instruction){ 0 };
	g_strchug(text);
	g_strlcpy(decoded->mnemonic, strsep(&rest, " \t"), sizeof(decoded->mnemonic));
	g_strlcpy(decoded->operands, rest ? g_strchug(rest) : "", sizeof(decoded->operands));
	if (is_relative(decoded))
		make_absolute(decoded, pc);
	return true;
}

struct instruction arch_decode(const uint8_t *code, size_t size)
{
	struct a64_instruction decoded;

	if (!a64_decode(code, size, 0, &decoded))
		return (struct instruction){ MIN(size, A64_LENGTH), UNDECODED,
					     .category = CATEGORY_UNDECODED };
	return (struct instruction){
		.length = A64_LENGTH,
		.mnemonic = g_intern_string(decoded.mnemonic),
		.category = a64_category(&decoded),
	};
}

void arch_disassemble(const uint8_t *code, size_t size, uint64_t pc, char text[DISASSEMBLY_SIZE])
{
	struct a64_instruction decoded;

	*text = '\0';
	if (a64_decode(code, size, pc, &decoded))
		snprintf(text, DISASSEMBLY_SIZE, "%s%s%s", decoded.mnemonic,
			 *decoded.operands ? " " : "", decoded.operands);
}
