/* SPDX-License-Identifier: GPL-2.0 */
/* From machine code to what an instruction is. Each architecture has its own, in arch/. */
#ifndef IBUDGET_ARCH_DECODE_H
#define IBUDGET_ARCH_DECODE_H

#include "base/util.h"

#define DISASSEMBLY_SIZE 128
#define UNDECODED "undecoded"

/* An instruction is in exactly one. docs/guide/count.md says which. */
enum category {
	CATEGORY_UNDECODED,
	CATEGORY_INTEGER_ADD,
	CATEGORY_INTEGER_MULTIPLY,
	CATEGORY_INTEGER_DIVIDE,
	CATEGORY_FLOAT_ADD,
	CATEGORY_FLOAT_MULTIPLY,
	CATEGORY_FLOAT_DIVIDE,
	CATEGORY_FLOAT_OTHER,
	CATEGORY_VECTOR,
	CATEGORY_LOAD,
	CATEGORY_STORE,
	CATEGORY_MOVE,
	CATEGORY_STRING,
	CATEGORY_LOGIC,
	CATEGORY_COMPARE,
	CATEGORY_BRANCH,
	CATEGORY_STACK,
	CATEGORY_ATOMIC,
	CATEGORY_SYSTEM,
	CATEGORY_NOP,
	CATEGORY_OTHER,
};

struct instruction {
	size_t length; /* if undecoded, of all the bytes that may be its own */
	const char *mnemonic; /* static and in lower case, or UNDECODED */
	enum category category;
};

/* The instruction at the start of @code, which may go on beyond it. */
struct instruction arch_decode(const uint8_t *code, size_t size);
/* Its text, with absolute targets. Only for one that arch_decode() knows. */
void arch_disassemble(const uint8_t *code, size_t size, uint64_t pc, char text[DISASSEMBLY_SIZE]);

#endif
