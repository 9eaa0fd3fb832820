// SPDX-License-Identifier: GPL-2.0
#include <sys/reg.h>

#include "arch/question.h"
#include "arch/x86_64/cpuid.h"
#include "arch/x86_64/instruction.h"

#define ESCAPE 0x0f
#define MARK 0x0e
#define CARRY_FLAG 1

/* The ModRM bytes from 0xf0 on are a register, with the extension 6 or 7. */
static bool looks_like_site(const uint8_t *code, size_t size)
{
	if (size > 1 && (code[1] == 0x31 || code[1] == 0xa2))
		return true;
	return size > 2 && ((code[1] == 0x01 && (code[2] == 0xd0 || code[2] == 0xf9)) ||
			    (code[1] == 0xc7 && code[2] >= 0xf0));
}

size_t arch_find_site(const uint8_t *code, size_t size, size_t from)
{
	const uint8_t *end = code + size, *site = code + from;

	for (; site < end && (site = memchr(site, ESCAPE, end - site)); site++) {
		if (looks_like_site(site, end - site))
			return site - code;
	}
	return size;
}

static bool is_question(const ZydisDecodedInstruction *info)
{
	switch (info->mnemonic) {
	case ZYDIS_MNEMONIC_CPUID:
	case ZYDIS_MNEMONIC_RDPID:
	case ZYDIS_MNEMONIC_RDRAND:
	case ZYDIS_MNEMONIC_RDSEED:
	case ZYDIS_MNEMONIC_RDTSC:
	case ZYDIS_MNEMONIC_RDTSCP:
	case ZYDIS_MNEMONIC_XGETBV:
		return true;
	default:
		return false;
	}
}

bool arch_confirm_site(const uint8_t *code, size_t size, size_t *cursor, size_t site)
{
	ZydisDecodedInstruction info;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	while (ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code + *cursor,
							  size - *cursor, &info))) {
		if (*cursor + info.length > site)
			return is_question(&info) && *cursor + info.raw.prefix_count == site;
		*cursor += info.length;
	}
	return false;
}

void arch_set_pc(struct ibudget_registers *set, uint64_t pc)
{
	registers_set(set, RIP, pc);
}

void arch_set_result(struct ibudget_registers *set, uint64_t result)
{
	registers_set(set, RAX, result);
}

void arch_set_repeat(struct ibudget_registers *set, uint64_t pc, long nr,
		     uint64_t first_arg __always_unused)
{
	arch_set_pc(set, pc - SYSCALL_LENGTH);
	arch_set_result(set, nr);
}

static void set_pair(struct ibudget_registers *set, uint64_t value)
{
	registers_set(set, RAX, (uint32_t)value);
	registers_set(set, RDX, value >> 32);
}

static void set_operand(const struct x86_instruction *decoded, const struct ibudget_event *event,
			struct ibudget_registers *set, uint64_t value)
{
	static const unsigned char by_encoding[] = { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI,
						     R8,  R9,  R10, R11, R12, R13, R14, R15 };
	const ZydisDecodedOperand *operand = &decoded->operands[0];
	unsigned int index = by_encoding[ZydisRegisterGetId(operand->reg.value)];

	if (operand->size == 16)
		value = (event->regs[index] & ~(uint64_t)UINT16_MAX) | (uint16_t)value;
	registers_set(set, index, operand->size == 32 ? (uint32_t)value : value);
}

static void answer_cpuid(const struct ibudget_event *event, const struct answers *answers,
			 struct ibudget_registers *set)
{
	static const unsigned char order[] = { RAX, RBX, RCX, RDX };
	const uint64_t *values =
		cpuid_look_up(answers->processor, event->regs[RAX], event->regs[RCX]);

	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		registers_set(set, order[i], (uint32_t)values[i]);
}

bool arch_answer(const uint8_t code[MAX_QUESTION_SIZE], const struct ibudget_event *event,
		 const struct answers *answers, struct ibudget_registers *set)
{
	uint8_t original[MAX_QUESTION_SIZE];
	uint8_t *site = memchr(memcpy(original, code, sizeof(original)), MARK, sizeof(original));
	struct x86_instruction decoded;
	uint64_t random;

	if (site)
		*site = ESCAPE;
	if (!site || !x86_decode(original, sizeof(original), &decoded) ||
	    !is_question(&decoded.info))
		return false;
	arch_set_pc(set, event->pc + decoded.info.length);
	switch (decoded.info.mnemonic) {
	case ZYDIS_MNEMONIC_CPUID:
		answer_cpuid(event, answers, set);
		break;
	case ZYDIS_MNEMONIC_XGETBV:
		/* Asked which components are in use, a CPU may name them all. */
		set_pair(set, *facts_get(answers->processor, FACT_XCR0));
		break;
	case ZYDIS_MNEMONIC_RDTSCP:
		registers_set(set, RCX, answers->cpu);
		__attribute__((__fallthrough__));
	case ZYDIS_MNEMONIC_RDTSC:
		set_pair(set, answers->read_counter(answers->context));
		break;
	case ZYDIS_MNEMONIC_RDPID:
		set_operand(&decoded, event, set, answers->cpu);
		break;
	default:
		generator_draw(answers->generator, &random, sizeof(random));
		set_operand(&decoded, event, set, random);
		registers_set(set, EFLAGS, CARRY_FLAG);
	}
	return true;
}
