// SPDX-License-Identifier: GPL-2.0
/* The state machine, one rule a case. */

#include <kunit/test.h>
#include <linux/module.h>

#include "machine.c"

#define MARGIN 10

static struct ibudget_plan plan(const struct ibudget_machine *m)
{
	return ibudget_machine_plan(m, false);
}

static struct ibudget_machine armed(u64 count, enum ibudget_state state)
{
	struct ibudget_machine m = { .state = IBUDGET_FREE };

	ibudget_machine_start(&m, count, false, MARGIN, IBUDGET_ENGINE_PMU);
	ibudget_machine_enter(&m, state);
	return m;
}

static void expect_stop(struct kunit *test, const struct ibudget_machine *m, u32 event, u64 done)
{
	KUNIT_EXPECT_EQ(test, plan(m).action, IBUDGET_STOP);
	KUNIT_EXPECT_EQ(test, plan(m).event, event);
	KUNIT_EXPECT_EQ(test, m->done, done);
}

static void zero_budget_stops_at_once(struct kunit *test)
{
	struct ibudget_machine m = armed(0, IBUDGET_FREE);

	expect_stop(test, &m, IBUDGET_EVENT_EXPIRED, 0);
}

static void counter_is_used_from_a_period_of_two(struct kunit *test)
{
	struct ibudget_machine near = armed(MARGIN + 2, IBUDGET_FREE);
	struct ibudget_machine far = armed(MARGIN + 3, IBUDGET_FREE);

	KUNIT_EXPECT_EQ(test, plan(&near).action, IBUDGET_STEP);
	KUNIT_EXPECT_EQ(test, plan(&far).action, IBUDGET_COUNT);
	KUNIT_EXPECT_EQ(test, plan(&far).period, 2);
}

static void latest_allowed_overflow_leaves_one_step(struct kunit *test)
{
	struct ibudget_machine m = armed(BIT_ULL(40), IBUDGET_COUNTING);

	ibudget_machine_counted(&m, plan(&m).period + MARGIN);
	KUNIT_EXPECT_EQ(test, plan(&m).action, IBUDGET_STEP);
	ibudget_machine_enter(&m, IBUDGET_STEPPING);
	KUNIT_EXPECT_FALSE(test, ibudget_machine_stepped(&m, IBUDGET_RETIRED));
	expect_stop(test, &m, IBUDGET_EVENT_EXPIRED, BIT_ULL(40));
}

static void early_overflow_counts_on(struct kunit *test)
{
	struct ibudget_machine m = armed(1000, IBUDGET_COUNTING);

	ibudget_machine_counted(&m, 400);
	KUNIT_EXPECT_EQ(test, plan(&m).action, IBUDGET_COUNT);
	KUNIT_EXPECT_EQ(test, plan(&m).period, 600 - MARGIN - 1);
}

static void late_overflow_reports_the_true_count(struct kunit *test)
{
	struct ibudget_machine m = armed(1000, IBUDGET_COUNTING);

	ibudget_machine_counted(&m, 1000);
	expect_stop(test, &m, IBUDGET_EVENT_OVERSHOT, 1000);
	ibudget_machine_counted(&m, 7);
	expect_stop(test, &m, IBUDGET_EVENT_OVERSHOT, 1007);
}

static void huge_counts_and_margins_do_not_wrap(struct kunit *test)
{
	struct ibudget_machine m = armed(1000, IBUDGET_COUNTING);

	ibudget_machine_counted(&m, 5);
	ibudget_machine_start(&m, IBUDGET_UNLIMITED, false, MARGIN, IBUDGET_ENGINE_PMU);
	KUNIT_EXPECT_EQ(test, plan(&m).period, IBUDGET_UNLIMITED - 5 - MARGIN - 1);
	ibudget_machine_start(&m, 1000, false, IBUDGET_UNLIMITED, IBUDGET_ENGINE_PMU);
	KUNIT_EXPECT_EQ(test, plan(&m).action, IBUDGET_STEP);
}

static void total_in_the_past_is_overshot(struct kunit *test)
{
	struct ibudget_machine m = armed(1000, IBUDGET_COUNTING);

	ibudget_machine_counted(&m, 500);
	ibudget_machine_start(&m, 499, true, MARGIN, IBUDGET_ENGINE_PMU);
	expect_stop(test, &m, IBUDGET_EVENT_OVERSHOT, 500);
}

static void stepping_asks_for_a_plan_now_and_then(struct kunit *test)
{
	struct ibudget_machine m = armed(1000000, IBUDGET_STEPPING);

	while (ibudget_machine_stepped(&m, IBUDGET_RETIRED))
		;
	KUNIT_EXPECT_EQ(test, m.done, IBUDGET_STEPS_PER_PLAN);
	KUNIT_EXPECT_EQ(test, plan(&m).action, IBUDGET_COUNT);
}

static void restarted_call_stops_only_when_over(struct kunit *test)
{
	struct ibudget_machine m = armed(1, IBUDGET_STEPPING);

	ibudget_machine_stepped(&m, IBUDGET_IN_SYSCALL);
	ibudget_machine_syscall_exit(&m, true);
	KUNIT_EXPECT_EQ(test, plan(&m).action, IBUDGET_STEP);
	ibudget_machine_stepped(&m, IBUDGET_IN_SYSCALL);
	ibudget_machine_syscall_exit(&m, false);
	expect_stop(test, &m, IBUDGET_EVENT_EXPIRED, 1);
}

static void loss_is_reported_once_and_remembered(struct kunit *test)
{
	struct ibudget_machine m = armed(1000, IBUDGET_COUNTING);

	ibudget_machine_counted(&m, 20);
	ibudget_machine_lose(&m);
	expect_stop(test, &m, IBUDGET_EVENT_LOST, 20);
	ibudget_machine_enter(&m, IBUDGET_HELD);
	KUNIT_EXPECT_EQ(test, plan(&m).action, IBUDGET_STAY_HELD);
	KUNIT_EXPECT_TRUE(test, m.inexact);
}

static void point_outranks_expiry_but_not_overshoot(struct kunit *test)
{
	struct ibudget_machine m = armed(1000, IBUDGET_COUNTING);

	ibudget_machine_counted(&m, 1000);
	KUNIT_EXPECT_EQ(test, ibudget_machine_plan(&m, true).event, IBUDGET_EVENT_POINT);
	ibudget_machine_counted(&m, 1);
	KUNIT_EXPECT_EQ(test, ibudget_machine_plan(&m, true).event, IBUDGET_EVENT_OVERSHOT);
}

static void only_a_completed_instruction_is_a_move(struct kunit *test)
{
	struct ibudget_machine m = armed(1000, IBUDGET_COUNTING);

	ibudget_machine_refund(&m);
	ibudget_machine_counted(&m, 1);
	ibudget_machine_enter(&m, IBUDGET_STEPPING);
	ibudget_machine_stepped(&m, IBUDGET_NOT_YET);
	KUNIT_EXPECT_FALSE(test, m.moved);
	ibudget_machine_stepped(&m, IBUDGET_RETIRED);
	KUNIT_EXPECT_TRUE(test, m.moved);
}

static void undone_call_is_refunded_after_its_collection(struct kunit *test)
{
	struct ibudget_machine m = armed(1000, IBUDGET_COUNTING);

	ibudget_machine_counted(&m, 101);
	ibudget_machine_syscall_enter(&m);
	ibudget_machine_undo_syscall(&m);
	ibudget_machine_syscall_exit(&m, false);
	ibudget_machine_counted(&m, 0);
	expect_stop(test, &m, IBUDGET_EVENT_SYSCALL, 100);
}

static void answered_call_counts_only_with_an_engine(struct kunit *test)
{
	struct ibudget_machine m = armed(0, IBUDGET_HELD);

	ibudget_machine_skip_syscall(&m);
	ibudget_machine_start(&m, 0, false, MARGIN, IBUDGET_ENGINE_NONE);
	expect_stop(test, &m, IBUDGET_EVENT_EXPIRED, 1);
	ibudget_machine_enter(&m, IBUDGET_HELD);
	ibudget_machine_skip_syscall(&m);
	KUNIT_EXPECT_EQ(test, m.done, 1);
}

static void calls_are_tallied_once_and_only_for_the_counter(struct kunit *test)
{
	struct ibudget_machine m = armed(1000, IBUDGET_COUNTING);

	ibudget_machine_syscall_enter(&m);
	ibudget_machine_syscall_exit(&m, false);
	/* One that seccomp denies. */
	ibudget_machine_syscall_exit(&m, false);
	ibudget_machine_software_interrupt(&m);
	KUNIT_EXPECT_EQ(test, m.calls, 3);
	ibudget_machine_enter(&m, IBUDGET_STEPPING);
	ibudget_machine_stepped(&m, IBUDGET_IN_SYSCALL);
	KUNIT_EXPECT_EQ(test, m.calls, 3);
}

static struct kunit_case machine_cases[] = {
	KUNIT_CASE(zero_budget_stops_at_once),
	KUNIT_CASE(counter_is_used_from_a_period_of_two),
	KUNIT_CASE(latest_allowed_overflow_leaves_one_step),
	KUNIT_CASE(early_overflow_counts_on),
	KUNIT_CASE(late_overflow_reports_the_true_count),
	KUNIT_CASE(huge_counts_and_margins_do_not_wrap),
	KUNIT_CASE(total_in_the_past_is_overshot),
	KUNIT_CASE(stepping_asks_for_a_plan_now_and_then),
	KUNIT_CASE(restarted_call_stops_only_when_over),
	KUNIT_CASE(loss_is_reported_once_and_remembered),
	KUNIT_CASE(point_outranks_expiry_but_not_overshoot),
	KUNIT_CASE(only_a_completed_instruction_is_a_move),
	KUNIT_CASE(undone_call_is_refunded_after_its_collection),
	KUNIT_CASE(answered_call_counts_only_with_an_engine),
	KUNIT_CASE(calls_are_tallied_once_and_only_for_the_counter),
	{},
};

static struct kunit_suite machine_suite = { .name = "ibudget_machine",
					    .test_cases = machine_cases };
kunit_test_suite(machine_suite);

MODULE_DESCRIPTION("KUnit tests of ibudget");
MODULE_LICENSE("GPL");
