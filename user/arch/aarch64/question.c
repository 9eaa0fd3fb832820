// SPDX-License-Identifier: GPL-2.0
#include "arch/aarch64/instruction.h"
#include "arch/question.h"

#define SITE_OFFSET 2
#define MARK_BIT (1U << 18)
#define TARGET_MASK 0x1f
#define ZERO_REGISTER 31

/* Each is an mrs, with x0 for its target. */
enum question {
	READ_CNTFRQ = 0xd53be000,
	READ_CNTVCT = 0xd53be040,
	READ_CNTVCTSS = 0xd53be0c0,
	READ_RNDR = 0xd53b2400,
	READ_RNDRRS = 0xd53b2420,
};

static uint32_t word_at(const uint8_t *code)
{
	uint32_t word;

	memcpy(&word, code, sizeof(word));
	return word;
}

static bool is_question(uint32_t word)
{
	word &= ~TARGET_MASK;
	return word == READ_CNTFRQ || word == READ_CNTVCT || word == READ_CNTVCTSS ||
	       word == READ_RNDR || word == READ_RNDRRS;
}

size_t arch_find_site(const uint8_t *code, size_t size, size_t from)
{
	for (size_t at = roundup(from, A64_LENGTH); at + A64_LENGTH <= size; at += A64_LENGTH) {
		if (is_question(word_at(code + at)))
			return at + SITE_OFFSET;
	}
	return size;
}

/* Every word of a function is an instruction, or else a constant too odd to reckon with. */
bool arch_confirm_site(const uint8_t *code, size_t size __always_unused, size_t *cursor,
		       size_t site)
{
	*cursor = site - SITE_OFFSET;
	return is_question(word_at(code + *cursor));
}

void arch_set_pc(struct ibudget_registers *set, uint64_t pc)
{
	registers_set(set, A64_PC, pc);
}

void arch_set_result(struct ibudget_registers *set, uint64_t result)
{
	registers_set(set, A64_RESULT, result);
}

void arch_set_repeat(struct ibudget_registers *set, uint64_t pc, long nr __always_unused,
		     uint64_t first_arg)
{
	arch_set_pc(set, pc - A64_LENGTH);
	arch_set_result(set, first_arg);
}

bool arch_answer(const uint8_t code[MAX_QUESTION_SIZE], const struct ibudget_event *event,
		 const struct answers *answers, struct ibudget_registers *set)
{
	uint32_t word = word_at(code) & ~MARK_BIT;
	uint64_t value = COUNTER_HZ;

	switch (word & ~TARGET_MASK) {
	case READ_CNTFRQ:
		break;
	case READ_CNTVCT:
	case READ_CNTVCTSS:
		value = answers->read_counter(answers->context);
		break;
	case READ_RNDR:
	case READ_RNDRRS:
		generator_draw(answers->generator, &value, sizeof(value));
		/* With no flag set, it has succeeded. */
		registers_set(set, A64_PSTATE, 0);
		break;
	default:
		return false;
	}
	if ((word & TARGET_MASK) != ZERO_REGISTER)
		registers_set(set, word & TARGET_MASK, value);
	arch_set_pc(set, event->pc + A64_LENGTH);
	return true;
}
