// SPDX-License-Identifier: GPL-2.0
/*
 * An interrupt between a load-exclusive and its store makes the store fail, and the loop go round
 * again. All of a program's code is looked at on each run, so this matches bits and decodes nothing.
 */
#include <endian.h>
#include <sys/auxv.h>

#include "arch/arch.h"
#include "arch/executable.h"

#define EXCLUSIVE_MASK 0x3fc00000
#define LOAD_EXCLUSIVE 0x08400000
#define STORE_EXCLUSIVE 0x08000000
#define WIDE 0x80000000
#define PAIR 0x00200000 /* if not WIDE, it is LSE's casp */
#define STATUS_REGISTER 0x001f0000 /* all ones in a load */
#define SHAPE_AND_BASE 0xc02003e0
/* The architecture promises progress only to a loop within 128 bytes. */
#define LONGEST_SEQUENCE 32

#define RET 0xd65f03c0
#define CBZ_W16_PAST_TWO 0x34000070
#define LONGEST_PREAMBLE 2

struct text {
	const char *bytes;
	size_t count; /* of words */
};

/* 0 outside the text. */
static uint32_t word_at(struct text text, size_t index)
{
	uint32_t word = 0;

	if (index < text.count)
		memcpy(&word, text.bytes + index * sizeof(word), sizeof(word));
	return le32toh(word);
}

/* A table among the code may look like a load, but hardly has the store to go with it. */
static bool begins_sequence(struct text text, size_t index)
{
	uint32_t load = word_at(text, index);

	if ((load & (EXCLUSIVE_MASK | STATUS_REGISTER)) != (LOAD_EXCLUSIVE | STATUS_REGISTER) ||
	    (load & (WIDE | PAIR)) == PAIR)
		return false;
	for (size_t i = 1; i < LONGEST_SEQUENCE; i++) {
		if ((word_at(text, index + i) & (EXCLUSIVE_MASK | SHAPE_AND_BASE)) ==
		    (STORE_EXCLUSIVE | (load & SHAPE_AND_BASE)))
			return true;
	}
	return false;
}

/* An outline atomic is "cbz w16, 1f; an LSE atomic; ret; 1:", a move or two, and the loop. */
static bool is_fallback(struct text text, size_t index)
{
	for (size_t moves = 0; moves <= LONGEST_PREAMBLE; moves++) {
		if (word_at(text, index - moves - 1) == RET &&
		    word_at(text, index - moves - 3) == CBZ_W16_PAST_TWO)
			return true;
	}
	return false;
}

static bool range_has_exclusives(Elf *elf, uint64_t offset, uint64_t size)
{
	size_t file_size;
	const char *file = elf_rawfile(elf, &file_size);
	struct text text;

	if (!file || offset > file_size || size > file_size - offset)
		return false;
	text = (struct text){ file + offset, size / sizeof(uint32_t) };
	for (size_t i = 0; i < text.count; i++) {
		if (begins_sequence(text, i) && !is_fallback(text, i))
			return true;
	}
	return false;
}

/* Sections come first, since the segment of the code has the constants too. */
static bool code_has_exclusives(Elf *elf)
{
	bool has_sections = elf_nextscn(elf, NULL);
	GElf_Phdr segment;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR) &&
		    range_has_exclusives(elf, header.sh_offset, header.sh_size))
			return true;
	}
	for (int i = 0; !has_sections && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
		    range_has_exclusives(elf, segment.p_offset, segment.p_filesz))
			return true;
	}
	return false;
}

const struct nondeterministic_code *arch_nondeterministic_code(const char *path)
{
	static const struct nondeterministic_code in_library = {
		"starts a program on a CPU with no LSE atomics",
		"the C library uses exclusive loads and stores, which an interrupt makes retry; use a CPU of ARMv8.1 or later",
	};
	static const struct nondeterministic_code in_program = {
		"starts a program with exclusive loads and stores",
		"an interrupt makes them retry; build it with -march=armv8.1-a or -moutline-atomics",
	};

	if (!(getauxval(AT_HWCAP) & HWCAP_ATOMICS))
		return &in_library;
	return executable_passes(path, code_has_exclusives) ? &in_program : NULL;
}
