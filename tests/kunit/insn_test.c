// SPDX-License-Identifier: GPL-2.0
/* The x86 classifier, against the instructions of insn_samples.S. */

#include <kunit/test.h>

#include "arch/x86/insn.c"
#include "insn_samples.h"

#define DS_PREFIX 0x3e

static const struct {
	const struct sample *samples;
	enum ibudget_insn_kind kind;
} special[] = {
	{ ibudget_samples_syscall, IBUDGET_INSN_SYSCALL },
	{ ibudget_samples_raise, IBUDGET_INSN_RAISE },
	{ ibudget_samples_pushf, IBUDGET_INSN_PUSHF },
	{ ibudget_samples_popf, IBUDGET_INSN_POPF },
	{ ibudget_samples_rep, IBUDGET_INSN_REP },
	{ ibudget_samples_pause, IBUDGET_INSN_PAUSE },
	{ ibudget_samples_cpuid, IBUDGET_INSN_CPUID },
	{ ibudget_samples_emulated, IBUDGET_INSN_EMULATED },
	{ ibudget_samples_mov_ss, IBUDGET_INSN_MOV_SS },
	{ ibudget_samples_mov_ss_odd, IBUDGET_INSN_MOV_SS },
	{ ibudget_samples_opaque, IBUDGET_INSN_OPAQUE },
};

typedef void check_fn(struct kunit *test, const struct sample *s, enum ibudget_insn_kind kind);

static void check_list(struct kunit *test, const struct sample *s, enum ibudget_insn_kind kind,
		       check_fn *check)
{
	KUNIT_ASSERT_GT(test, s->length, 0);
	for (; s->length; s++)
		check(test, s, kind);
}

static void check_special(struct kunit *test, check_fn *check)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(special); i++)
		check_list(test, special[i].samples, special[i].kind, check);
}

static struct ibudget_insn classify(struct kunit *test, const u8 *code, int size,
				    enum ibudget_insn_kind kind)
{
	struct ibudget_insn insn;

	ibudget_insn_classify(code, size, &insn);
	KUNIT_ASSERT_EQ_MSG(test, insn.kind, kind, "%*ph", size, code);
	return insn;
}

static void check_whole(struct kunit *test, const struct sample *s, enum ibudget_insn_kind kind)
{
	struct ibudget_insn insn = classify(test, s->code, s->length, kind);

	KUNIT_ASSERT_FALSE_MSG(test, insn.is_branch, "%*ph", s->length, s->code);
	if (kind != IBUDGET_INSN_PLAIN)
		KUNIT_ASSERT_EQ_MSG(test, insn.length, s->length, "%*ph", s->length, s->code);
}

static void special_instructions_have_their_kind_and_length(struct kunit *test)
{
	check_special(test, check_whole);
}

static void look_alikes_are_plain(struct kunit *test)
{
	check_list(test, ibudget_samples_plain, IBUDGET_INSN_PLAIN, check_whole);
}

static void check_branch(struct kunit *test, const struct sample *s, enum ibudget_insn_kind kind)
{
	KUNIT_ASSERT_TRUE_MSG(test, classify(test, s->code, s->length, kind).is_branch, "%*ph",
			      s->length, s->code);
}

static void conditional_jumps_are_branches(struct kunit *test)
{
	check_list(test, ibudget_samples_branch, IBUDGET_INSN_PLAIN, check_branch);
}

static void check_operand(struct kunit *test, const struct sample *s, enum ibudget_insn_kind kind)
{
	struct ibudget_operand op = classify(test, s->code, sizeof(s->code), kind).operand;

	KUNIT_ASSERT_TRUE_MSG(test,
			      op.in_memory == s->in_memory && !op.odd_address &&
				      op.base == s->base && op.index == s->index &&
				      op.scale == s->scale && op.displacement == s->displacement,
			      "%*ph", s->length, s->code);
}

static void every_operand_form_is_decoded(struct kunit *test)
{
	check_list(test, ibudget_samples_mov_ss, IBUDGET_INSN_MOV_SS, check_operand);
}

static void check_odd(struct kunit *test, const struct sample *s, enum ibudget_insn_kind kind)
{
	KUNIT_EXPECT_TRUE(test, classify(test, s->code, s->length, kind).operand.odd_address);
}

static void segment_and_short_addresses_are_odd(struct kunit *test)
{
	check_list(test, ibudget_samples_mov_ss_odd, IBUDGET_INSN_MOV_SS, check_odd);
}

static void check_cut(struct kunit *test, const struct sample *s, enum ibudget_insn_kind kind)
{
	u8 buffer[IBUDGET_MAX_INSN];
	int size;

	/* At the buffer's end, where KASAN sees a read of one byte too many. */
	for (size = 0; size < s->length; size++)
		classify(test, memcpy(buffer + sizeof(buffer) - size, s->code, size), size,
			 IBUDGET_INSN_TRUNCATED);
}

static void every_cut_is_truncated(struct kunit *test)
{
	check_special(test, check_cut);
}

static void check_limit(struct kunit *test, const struct sample *s, enum ibudget_insn_kind kind)
{
	u8 code[16];

	memset(code, DS_PREFIX, sizeof(code));
	memcpy(code + sizeof(code) - s->length, s->code, s->length);
	KUNIT_ASSERT_EQ(test, classify(test, code + 1, 15, kind).length, 15);
	classify(test, code, 16, IBUDGET_INSN_PLAIN);
}

static void prefixes_may_fill_fifteen_bytes_and_no_more(struct kunit *test)
{
	check_special(test, check_limit);
}

static struct kunit_case insn_cases[] = {
	KUNIT_CASE(special_instructions_have_their_kind_and_length),
	KUNIT_CASE(look_alikes_are_plain),
	KUNIT_CASE(conditional_jumps_are_branches),
	KUNIT_CASE(every_operand_form_is_decoded),
	KUNIT_CASE(segment_and_short_addresses_are_odd),
	KUNIT_CASE(every_cut_is_truncated),
	KUNIT_CASE(prefixes_may_fill_fifteen_bytes_and_no_more),
	{},
};

static struct kunit_suite insn_suite = { .name = "ibudget_insn", .test_cases = insn_cases };
kunit_test_suite(insn_suite);
