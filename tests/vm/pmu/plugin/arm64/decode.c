// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "arm64.h"

#define WFI 0xd503207f

/* 0 for the block that QEMU makes of a pending exception, which has no code. */
uint32_t word_of(const struct qemu_plugin_insn *insn)
{
	uint8_t bytes[MAX_INSTRUCTION_SIZE] = { 0 };
	uint32_t word;

	vm_instruction_bytes(insn, bytes);
	memcpy(&word, bytes, sizeof(word));
	return word;
}

bool arch_is_rep(const struct qemu_plugin_insn *insn)
{
	return false;
}

bool arch_is_jump(const struct qemu_plugin_insn *insn)
{
	uint32_t word = word_of(insn);

	return (word & 0x7c000000) == 0x14000000 || /* b, bl */
	       (word & 0x7c000000) == 0x34000000 || /* cbz, cbnz, tbz, tbnz */
	       (word & 0xff000010) == 0x54000000 || /* b.cond */
	       (word & 0xff9ffc1f) == 0xd61f0000; /* br, blr, ret */
}

bool arch_is_counted_branch(const struct qemu_plugin_insn *insn)
{
	return arch_is_jump(insn);
}

bool arch_is_idle(const struct qemu_plugin_insn *insn)
{
	return word_of(insn) == WFI;
}
