// SPDX-License-Identifier: GPL-2.0
#include "arch/x86_64/instruction.h"

bool x86_decode(const uint8_t *code, size_t size, struct x86_instruction *decoded)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(
		ZydisDecoderDecodeFull(&decoder, code, size, &decoded->info, decoded->operands));
}

struct instruction arch_decode(const uint8_t *code, size_t size)
{
	struct x86_instruction decoded;

	if (!x86_decode(code, size, &decoded))
		return (struct instruction){ size, UNDECODED, .category = CATEGORY_UNDECODED };
	return (struct instruction){
		.length = decoded.info.length,
		.mnemonic = ZydisMnemonicGetString(decoded.info.mnemonic),
		.category = x86_category(&decoded),
	};
}

static const ZydisFormatter *formatter(void)
{
	static ZydisFormatter intel;
	static bool ready;

	if (ready)
		return &intel;
	ZydisFormatterInit(&intel, ZYDIS_FORMATTER_STYLE_INTEL);
	ZydisFormatterSetProperty(&intel, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
	ZydisFormatterSetProperty(&intel, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
				  ZYDIS_PADDING_DISABLED);
	ZydisFormatterSetProperty(&intel, ZYDIS_FORMATTER_PROP_DISP_PADDING,
				  ZYDIS_PADDING_DISABLED);
	ZydisFormatterSetProperty(&intel, ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED);
	ready = true;
	return &intel;
}

void arch_disassemble(const uint8_t *code, size_t size, uint64_t pc, char text[DISASSEMBLY_SIZE])
{
	struct x86_instruction decoded;

	*text = '\0';
	if (x86_decode(code, size, &decoded))
		ZydisFormatterFormatInstruction(formatter(), &decoded.info, decoded.operands,
						decoded.info.operand_count_visible, text,
						DISASSEMBLY_SIZE, pc, NULL);
}
