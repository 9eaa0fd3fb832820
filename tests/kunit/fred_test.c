// SPDX-License-Identifier: GPL-2.0
/* FRED's return to user mode, on frames as the kernel declares them. */

#include <kunit/test.h>
#include <asm/ptrace.h>

#include "arch/x86/fred.h"

/* The selector, the bit that unblocks NMIs, and a vector, a type and a length. */
#define OTHER_BITS 0x220700010004002bULL

static struct pt_regs frame(bool software_event, bool trap_flag)
{
	struct pt_regs regs = {
		.ssx = OTHER_BITS,
		.flags = X86_EFLAGS_IF | (trap_flag ? X86_EFLAGS_TF : 0),
	};

	regs.fred_ss.swevent = software_event;
	return regs;
}

static bool traps_on_return(const struct pt_regs *regs)
{
	return regs->fred_ss.swevent && (regs->flags & X86_EFLAGS_TF);
}

static void our_flag_raises_no_trap_behind_a_call(struct kunit *test)
{
	struct pt_regs regs = frame(true, true);

	KUNIT_ASSERT_TRUE(test, traps_on_return(&regs));
	KUNIT_EXPECT_FALSE(test, ibudget_fred_prepare_step(&regs, true));
	KUNIT_EXPECT_FALSE(test, traps_on_return(&regs));
	KUNIT_EXPECT_EQ(test, regs.ssx, OTHER_BITS);
	KUNIT_EXPECT_TRUE(test, regs.flags & X86_EFLAGS_TF);
}

static void foreign_flag_keeps_its_trap_and_that_is_foretold(struct kunit *test)
{
	struct pt_regs regs = frame(true, true);

	KUNIT_EXPECT_TRUE(test, ibudget_fred_prepare_step(&regs, false));
	KUNIT_EXPECT_TRUE(test, traps_on_return(&regs));
}

static void other_frames_are_left_alone(struct kunit *test)
{
	const struct {
		bool software_event, trap_flag, ours;
	} cases[] = { { false, true, true }, { false, true, false }, { true, false, false } };
	int i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		struct pt_regs regs = frame(cases[i].software_event, cases[i].trap_flag);
		u64 before = regs.ssx;

		KUNIT_EXPECT_FALSE(test, ibudget_fred_prepare_step(&regs, cases[i].ours));
		KUNIT_EXPECT_EQ(test, regs.ssx, before);
	}
}

static struct kunit_case fred_cases[] = {
	KUNIT_CASE(our_flag_raises_no_trap_behind_a_call),
	KUNIT_CASE(foreign_flag_keeps_its_trap_and_that_is_foretold),
	KUNIT_CASE(other_frames_are_left_alone),
	{},
};

static struct kunit_suite fred_suite = { .name = "ibudget_fred", .test_cases = fred_cases };
kunit_test_suite(fred_suite);
