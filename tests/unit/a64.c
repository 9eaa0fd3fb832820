// SPDX-License-Identifier: GPL-2.0
/*
 * The tool's arm64 code, for test_arm64.py to run under qemu-aarch64.
 *
 *   a64 decode       for each line "PC WORD" in hex, a line of JSON; xN is REGISTER(N)
 *   a64 hazard FILE  what a schedule would warn of
 *   a64 labels       the name of each word of some code that has labels alone
 *   a64 workloads N  runs N laps of each, and prints the length that it claims
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arch/access.h"
#include "arch/arch.h"
#include "arch/decode.h"
#include "lib/calibration/workload.h"
#include "symbols/symbols.h"

/* The low half is negative, so that each way to extend it gives another address. */
#define REGISTER(number) (((uint64_t)(number) + 1) << 32 | (0xfff00000 + 0x1000 * (number)))

static void print_behaviour(const struct ibudget_record *record)
{
	struct behaviour behaviour = arch_behaviour(record);
	__u64 regs[IBUDGET_NR_REGS];

	for (unsigned int i = 0; i < IBUDGET_NR_REGS; i++)
		regs[i] = REGISTER(i);
	printf("\"flow\": %d, \"target\": %" PRIu64 ", \"static_base\": %" PRIu64
	       ", \"atomic\": %d, \"locks\": %d, \"accesses\": [",
	       behaviour.flow, behaviour.target, behaviour.static_base, behaviour.is_atomic,
	       behaviour.may_lock);
	for (size_t i = 0; i < behaviour.nr_accesses; i++) {
		const struct access *access = &behaviour.accesses[i];

		printf("%s[\"%c\", %" PRIu64 ", %u]", i ? ", " : "", access->writes ? 'w' : 'r',
		       access_address(access, regs), access->size);
	}
	printf("]");
}

static void decode(void)
{
	char line[BUFSIZ], text[DISASSEMBLY_SIZE], *rest;

	while (fgets(line, sizeof(line), stdin)) {
		struct ibudget_record record = { .pc = strtoull(line, &rest, 16), .code_size = 4 };
		uint32_t word = strtoul(rest, NULL, 16);
		struct instruction instruction;

		memcpy(record.code, &word, sizeof(word));
		instruction = arch_decode(record.code, sizeof(record.code));
		arch_disassemble(record.code, record.code_size, record.pc, text);
		printf("{\"mnemonic\": \"%s\", \"length\": %zu, \"category\": %d, \"text\": \"%s\", ",
		       instruction.mnemonic, instruction.length, instruction.category, text);
		print_behaviour(&record);
		printf("}\n");
	}
}

static void print_hazard(const char *path)
{
	const struct nondeterministic_code *hazard = arch_nondeterministic_code(path);

	if (hazard)
		printf("%s (%s)\n", hazard->what, hazard->advice);
}

/* The assembler marks where code and data begin, with $x and $d. */
extern const uint32_t first_label[];
asm(".pushsection .text\n"
    ".global first_label\n"
    "first_label: nop; nop; .word 0; nop\n"
    "second_label: nop\n"
    "sized: nop; .size sized, 4; .word 0; nop\n"
    ".popsection");
#define LABELLED_WORDS 8

static void print_labels(void)
{
	struct symbols *symbols = symbols_open(&(struct memory){ .tid = getpid() });

	for (size_t i = 0; i < LABELLED_WORDS; i++) {
		struct place place = symbols_place(symbols, (uintptr_t)&first_label[i]);

		printf("%s+%" PRIu64 "\n", place.symbol ?: "", place.offset);
	}
	symbols_close(symbols);
}

static void run_workloads(uint64_t laps)
{
	static _Alignas(LARGEST_PAGE) char memory[LARGEST_PAGE];

	workloads_prepare();
	for (const struct workload *at = workloads; at < workloads + nr_workloads; at++) {
		if (!at->run)
			continue;
		at->run(&(struct frame){ .fd = -1, .memory = memory }, laps);
		printf("%" PRIu64 " %s\n", laps * at->instructions + frame_instructions, at->name);
	}
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "decode"))
		decode();
	else if (argc == 3 && !strcmp(argv[1], "hazard"))
		print_hazard(argv[2]);
	else if (argc == 2 && !strcmp(argv[1], "labels"))
		print_labels();
	else if (argc == 3 && !strcmp(argv[1], "workloads"))
		run_workloads(strtoull(argv[2], NULL, 10));
	else
		return EXIT_FAILURE;
	return EXIT_SUCCESS;
}
