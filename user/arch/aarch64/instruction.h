/* SPDX-License-Identifier: GPL-2.0 */
/* An instruction as LLVM writes it, for the files of this directory. Its C API gives only text. */
#ifndef IBUDGET_ARCH_AARCH64_INSTRUCTION_H
#define IBUDGET_ARCH_AARCH64_INSTRUCTION_H

#include "arch/decode.h"

#define A64_LENGTH 4
#define A64_PAGE 4096 /* of adrp, whatever the kernel's is */
#define A64_MNEMONIC_SIZE 24

/* Lists for a64_is(). */
#define A64_LSE_ATOMICS                                                                            \
	"cas* swp* ldadd* ldclr* ldeor* ldset* ldsmax* ldsmin* ldumax* ldumin* "                   \
	"stadd* stclr* steor* stset* stsmax* stsmin* stumax* stumin*"
#define A64_LOAD_EXCLUSIVES "ldxr* ldxp ldaxr* ldaxp"
#define A64_STORE_EXCLUSIVES "stxr* stxp stlxr* stlxp"
#define A64_FORKS "b.* bc.* cbz cbnz tbz tbnz"
#define A64_JUMPS "b br braa* brab*"
#define A64_CALLS "bl blr*"
#define A64_RETURNS "ret*"

/* Where an event has each register. xN is at N. */
enum {
	A64_RESULT = 0,
	A64_CALL_NUMBER = 8,
	A64_LR = 30,
	A64_SP,
	A64_PC,
	A64_PSTATE,
	A64_TPIDR,
};

struct a64_instruction {
	char mnemonic[A64_MNEMONIC_SIZE];
	char operands[DISASSEMBLY_SIZE - A64_MNEMONIC_SIZE];
	uint64_t target; /* the address that it gives relative to the pc, or 0 */
};

bool a64_decode(const uint8_t *code, size_t size, uint64_t pc, struct a64_instruction *decoded);
/* Is its mnemonic among the space-separated @names? One that ends in a star is a prefix. */
bool a64_is(const struct a64_instruction *decoded, const char *names);
enum category a64_category(const struct a64_instruction *decoded);

#endif
