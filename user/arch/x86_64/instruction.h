/* SPDX-License-Identifier: GPL-2.0 */
/* An instruction as Zydis sees it, for the files of this directory. */
#ifndef IBUDGET_ARCH_X86_64_INSTRUCTION_H
#define IBUDGET_ARCH_X86_64_INSTRUCTION_H

#include <Zydis/Zydis.h>

#include "arch/decode.h"
#include "os/syscalls.h"

struct x86_instruction {
	ZydisDecodedInstruction info;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

bool x86_decode(const uint8_t *code, size_t size, struct x86_instruction *decoded);
enum category x86_category(const struct x86_instruction *decoded);

#endif
