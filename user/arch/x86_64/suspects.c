// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "arch/executable.h"
#include "arch/suspects.h"
#include "arch/x86_64/instruction.h"
#include "lib/calibration/cores.h"

#define FNINIT_OR_FNCLEX 0xdb
#define FNSAVE 0xdd
#define XBEGIN "\xc7\xf8"
#define XBEGIN_SIZE 6
/* Decoding that begins in the middle of an instruction falls into step well within this. */
#define RUN_UP 96
/* A static glibc has this tunable, and up to so many xbegins that run only if it is set. */
#define ELISION_TUNABLE "glibc.elision.enable"
#define ELISION_SITES 3

/* Of the instruction that has the byte at @site, when decoding begins @shift bytes into the run-up. */
static ZydisMnemonic mnemonic_at(const uint8_t *code, size_t size, size_t site, size_t shift)
{
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder;
	bool is_valid = false;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	for (size_t at = less(site + shift, RUN_UP); at <= site;
	     at += is_valid ? instruction.length : 1)
		is_valid = ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code + at,
								      size - at, &instruction));
	return is_valid ? instruction.mnemonic : ZYDIS_MNEMONIC_INVALID;
}

/* By the byte behind the opcode. fnsave has a 6 in its middle, and an operand in memory. */
static bool may_be_reset(uint8_t opcode, uint8_t modrm)
{
	if (opcode == FNINIT_OR_FNCLEX)
		return modrm == 0xe2 || modrm == 0xe3;
	return (modrm >> 3 & 7) == 6 && modrm >> 6 != 3;
}

/* Zeros are instructions of two bytes, so padding keeps a decoder out of step: both ways are tried. */
static bool has_reset(const uint8_t *code, size_t size, uint8_t opcode)
{
	for (const uint8_t *at = code; (at = memchr(at, opcode, code + size - 1 - at)); at++) {
		for (size_t shift = 0; shift < 2 && may_be_reset(opcode, at[1]); shift++) {
			ZydisMnemonic mnemonic = mnemonic_at(code, size, at - code, shift);

			if (mnemonic == ZYDIS_MNEMONIC_FNINIT ||
			    mnemonic == ZYDIS_MNEMONIC_FNCLEX || mnemonic == ZYDIS_MNEMONIC_FNSAVE)
				return true;
		}
	}
	return false;
}

bool arch_has_avoidable(const uint8_t *code, size_t size)
{
	return size && (has_reset(code, size, FNINIT_OR_FNCLEX) || has_reset(code, size, FNSAVE));
}

static unsigned int count_in_segment(const uint8_t *code, size_t size)
{
	unsigned int count = 0;

	for (const uint8_t *at = code; (at = memmem(at, code + size - at, XBEGIN, strlen(XBEGIN)));
	     at++) {
		size_t site = at - code;
		int32_t to_fallback;

		if (site + XBEGIN_SIZE > size)
			break;
		memcpy(&to_fallback, at + strlen(XBEGIN), sizeof(to_fallback));
		count += site + XBEGIN_SIZE + to_fallback < size &&
			 mnemonic_at(code, size, site, 0) == ZYDIS_MNEMONIC_XBEGIN;
	}
	return count;
}

static bool file_has_transactions(Elf *elf)
{
	size_t size = 0;
	const uint8_t *file = (const uint8_t *)elf_rawfile(elf, &size);
	unsigned int count = 0;
	GElf_Phdr segment;

	for (int i = 0; file && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
		    plus(segment.p_offset, segment.p_filesz) <= size)
			count += count_in_segment(file + segment.p_offset, segment.p_filesz);
	}
	return count > ELISION_SITES ||
	       (count && !memmem(file, size, ELISION_TUNABLE, strlen(ELISION_TUNABLE)));
}

bool arch_has_transactions(const char *path)
{
	return this_cpu()->has_transactions && executable_passes(path, file_has_transactions);
}

/* An interrupt splits no atomic, but it aborts a transaction, and the program takes another path. */
const struct nondeterministic_code *arch_nondeterministic_code(const char *path)
{
	static const struct nondeterministic_code transactions = {
		"starts a program with hardware transactions",
		"an interrupt aborts them; build it without, or boot with tsx=off",
	};

	return arch_has_transactions(path) ? &transactions : NULL;
}
