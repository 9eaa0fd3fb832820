/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A question is an instruction whose result is up to the CPU, such as a reading of its counter. Its
 * site is the byte of it that IBUDGET_MARK changes.
 */
#ifndef IBUDGET_ARCH_QUESTION_H
#define IBUDGET_ARCH_QUESTION_H

#include <ibudget.h>

#include "base/generator.h"

#define MAX_QUESTION_SIZE 15
/* The counter counts nanoseconds. Saved schedules depend on that. */
#define COUNTER_HZ 1000000000

/* Where the answers come from. */
struct answers {
	const GArray *processor; /* its facts */
	struct generator *generator;
	unsigned int cpu;
	uint64_t (*read_counter)(void *context);
	void *context;
};

/* The first offset from @from on that looks like a site, or else @size. @code is aligned as loaded. */
size_t arch_find_site(const uint8_t *code, size_t size, size_t from);
/*
 * Decodes from the instruction at @cursor, which it moves on to the one that has @site. Returns
 * whether that is a question with that site.
 */
bool arch_confirm_site(const uint8_t *code, size_t size, size_t *cursor, size_t site);
/* For the marked @code that @event is in front of. Returns false if that is no question. */
bool arch_answer(const uint8_t code[MAX_QUESTION_SIZE], const struct ibudget_event *event,
		 const struct answers *answers, struct ibudget_registers *set);
/* Makes @set send a thread to @pc. */
void arch_set_pc(struct ibudget_registers *set, uint64_t pc);
/* Makes @set change the result of the call that a thread is behind. */
void arch_set_result(struct ibudget_registers *set, uint64_t result);
/* Makes @set send a thread that is behind a call, at @pc, back to make it again. */
void arch_set_repeat(struct ibudget_registers *set, uint64_t pc, long nr, uint64_t first_arg);

static inline void registers_set(struct ibudget_registers *set, unsigned int index, uint64_t value)
{
	set->mask |= 1ULL << index;
	set->values[index] = value;
}

#endif
