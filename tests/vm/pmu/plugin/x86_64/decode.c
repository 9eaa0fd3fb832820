// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "x86.h"

#define LOCK 0xf0
#define REPNE 0xf2
#define REPE 0xf3

static bool is_prefix(uint8_t byte)
{
	static const uint8_t legacy[] = { 0x26, 0x2e, 0x36, 0x3e,  0x64, 0x65,
					  0x66, 0x67, LOCK, REPNE, REPE };

	return (byte & 0xf0) == 0x40 || memchr(legacy, byte, sizeof(legacy));
}

/* @opcode follows the byte 0x0f. */
static enum kind two_byte_kind(const uint8_t *opcode)
{
	switch (*opcode) {
	case 0x01:
		return opcode[1] == 0xc9 ? KIND_IDLE : KIND_PLAIN; /* mwait */
	case 0x07:
	case 0x35:
		return KIND_SYSRET;
	case 0x30:
		return KIND_WRMSR;
	case 0x32:
		return KIND_RDMSR;
	case 0x33:
		return KIND_RDPMC;
	case 0x80 ... 0x8f:
		return KIND_CONDITIONAL_JUMP;
	case 0xa2:
		return KIND_CPUID;
	default:
		return KIND_PLAIN;
	}
}

enum kind kind_of(const struct qemu_plugin_insn *insn)
{
	uint8_t bytes[MAX_INSTRUCTION_SIZE + 3] = { 0 };
	const uint8_t *opcode = bytes;
	unsigned int extension;
	bool has_memory_operand;
	size_t prefixes;

	vm_instruction_bytes(insn, bytes);
	while (is_prefix(*opcode))
		opcode++;
	prefixes = opcode - bytes;
	extension = opcode[1] >> 3 & 7;
	has_memory_operand = opcode[1] < 0xc0;
	if (memchr(bytes, LOCK, prefixes))
		return KIND_LOCKED;

	switch (*opcode) {
	case 0x0f:
		return two_byte_kind(opcode + 1);
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3: /* loop, jrcxz */
		return KIND_CONDITIONAL_JUMP;
	case 0x86 ... 0x87: /* xchg needs no prefix */
		return has_memory_operand ? KIND_LOCKED : KIND_PLAIN;
	case 0xa4 ... 0xa7: /* movs, cmps */
	case 0xaa ... 0xaf: /* stos, lods, scas */
		if (memchr(bytes, REPNE, prefixes) || memchr(bytes, REPE, prefixes))
			return KIND_REP;
		return KIND_PLAIN;
	case 0xc2 ... 0xc3: /* ret */
	case 0xe8 ... 0xe9: /* call, jmp */
	case 0xeb:
		return KIND_NEAR_JUMP;
	case 0xca ... 0xcb: /* far ret */
	case 0xcf: /* iret */
	case 0xea:
		return KIND_FAR_JUMP;
	case 0xdb:
		return opcode[1] == 0xe2 || opcode[1] == 0xe3 ? KIND_X87_CLEAR : KIND_PLAIN;
	case 0xdd:
		return has_memory_operand && extension == 6 ? KIND_X87_CLEAR : KIND_PLAIN;
	case 0xf4: /* hlt */
		return KIND_IDLE;
	case 0xff: /* indirect call and jmp */
		if (extension == 2 || extension == 4)
			return KIND_NEAR_JUMP;
		return extension == 3 || extension == 5 ? KIND_FAR_JUMP : KIND_PLAIN;
	default:
		return KIND_PLAIN;
	}
}

bool arch_is_rep(const struct qemu_plugin_insn *insn)
{
	return kind_of(insn) == KIND_REP;
}

bool arch_is_jump(const struct qemu_plugin_insn *insn)
{
	enum kind kind = kind_of(insn);

	return kind == KIND_CONDITIONAL_JUMP || kind == KIND_NEAR_JUMP || kind == KIND_FAR_JUMP;
}

bool arch_is_counted_branch(const struct qemu_plugin_insn *insn)
{
	return kind_of(insn) == KIND_CONDITIONAL_JUMP;
}

bool arch_is_idle(const struct qemu_plugin_insn *insn)
{
	return kind_of(insn) == KIND_IDLE;
}
