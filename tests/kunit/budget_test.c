// SPDX-License-Identifier: GPL-2.0
/* The state machine, one rule a case. */

#include <kunit/test.h>
#include <linux/module.h>

#include "core/branches.c"
#include "core/budget.c"

#define MARGIN 10
#define PC 0x1000
#define OTHER_PC 0x2000
#define TURNS (IBUDGET_F_HOLD | IBUDGET_F_TURNS)

#define REQUEST(...)                                                                               \
	(&(struct ibudget_pending_request){                                                        \
		.margin = MARGIN, .engine = IBUDGET_ENGINE_PMU, __VA_ARGS__ })
#define PLAN(b, ...) ibudget_budget_plan(b, &(struct ibudget_scene){ .pc = PC, __VA_ARGS__ })
#define SYSEXIT(b, ...)                                                                            \
	ibudget_budget_syscall_exit(b, &(struct ibudget_sysexit){ .restart_pc = PC, __VA_ARGS__ })

static struct ibudget_plan plan(struct ibudget_budget *b)
{
	return PLAN(b);
}

static void give(struct ibudget_budget *b, struct ibudget_pending_request *request)
{
	ibudget_budget_submit(b, request);
	ibudget_budget_take_request(b, OTHER_PC);
}

static void start(struct ibudget_budget *b, u64 count, bool total, u64 margin,
		  enum ibudget_engine engine)
{
	give(b, &(struct ibudget_pending_request){ count, margin,
						   TURNS | (total ? IBUDGET_F_TOTAL : 0), engine });
}

static struct ibudget_budget armed(u64 count, enum ibudget_state state)
{
	struct ibudget_budget b;

	ibudget_budget_init(&b);
	ibudget_budget_submit(&b, REQUEST(.count = count, .flags = TURNS));
	ibudget_budget_arm(&b, false);
	ibudget_budget_take_request(&b, PC);
	if (state == IBUDGET_HELD)
		ibudget_budget_hold(&b, IBUDGET_EVENT_SYSCALL);
	else
		ibudget_budget_run(&b, state, false);
	return b;
}

static bool stepped(struct ibudget_budget *b, enum ibudget_progress progress)
{
	return ibudget_budget_stepped(b, ibudget_stride(progress), PC, false);
}

/* A debugger's breakpoint instruction, with its signal. */
static void hit_breakpoint(struct ibudget_budget *b)
{
	ibudget_budget_breakpoint(b, ibudget_stride(IBUDGET_NOT_YET), true, PC);
	ibudget_budget_trap_raised(b);
}

static void free_points(void *b)
{
	kvfree(((struct ibudget_budget *)b)->points);
	kvfree(((struct ibudget_budget *)b)->request.points);
}

/* A budget that outlives the case's frame, and has a stop point at PC. */
static struct ibudget_budget *with_point(struct kunit *test, enum ibudget_engine engine, u64 hits)
{
	struct ibudget_budget *b = kunit_kzalloc(test, sizeof(*b), GFP_KERNEL);
	struct ibudget_points *points;

	KUNIT_ASSERT_NOT_NULL(test, b);
	*b = armed(0, IBUDGET_FREE);
	KUNIT_ASSERT_EQ(test, kunit_add_action(test, free_points, b), 0);
	points = ibudget_points_create(&(struct ibudget_point){ PC, hits }, 1);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, points);
	give(b, &(struct ibudget_pending_request){ 1000, MARGIN, TURNS, engine, points });
	return b;
}

static void expect_stop(struct kunit *test, struct ibudget_budget *b, u32 event, u64 done)
{
	KUNIT_EXPECT_EQ(test, plan(b).action, IBUDGET_HOLD);
	KUNIT_EXPECT_EQ(test, plan(b).event, event);
	KUNIT_EXPECT_EQ(test, b->done, done);
}

static void zero_budget_stops_at_once(struct kunit *test)
{
	struct ibudget_budget b = armed(0, IBUDGET_FREE);

	expect_stop(test, &b, IBUDGET_EVENT_EXPIRED, 0);
}

static void counter_is_used_from_a_period_of_two(struct kunit *test)
{
	struct ibudget_budget near = armed(MARGIN + 2, IBUDGET_FREE);
	struct ibudget_budget far = armed(MARGIN + 3, IBUDGET_FREE);

	KUNIT_EXPECT_EQ(test, plan(&near).action, IBUDGET_STEP);
	KUNIT_EXPECT_EQ(test, plan(&far).action, IBUDGET_COUNT);
	KUNIT_EXPECT_EQ(test, plan(&far).period, 2);
}

static void latest_allowed_overflow_leaves_one_step(struct kunit *test)
{
	struct ibudget_budget b = armed(BIT_ULL(40), IBUDGET_COUNTING);

	ibudget_budget_counted(&b, plan(&b).period + MARGIN, false);
	KUNIT_EXPECT_EQ(test, plan(&b).action, IBUDGET_STEP);
	ibudget_budget_run(&b, IBUDGET_STEPPING, false);
	KUNIT_EXPECT_FALSE(test, stepped(&b, IBUDGET_RETIRED));
	expect_stop(test, &b, IBUDGET_EVENT_EXPIRED, BIT_ULL(40));
}

static void early_overflow_counts_on(struct kunit *test)
{
	struct ibudget_budget b = armed(1000, IBUDGET_COUNTING);

	ibudget_budget_counted(&b, 400, false);
	KUNIT_EXPECT_EQ(test, plan(&b).action, IBUDGET_COUNT);
	KUNIT_EXPECT_EQ(test, plan(&b).period, 600 - MARGIN - 1);
}

static void late_overflow_reports_the_true_count(struct kunit *test)
{
	struct ibudget_budget b = armed(1000, IBUDGET_COUNTING);

	ibudget_budget_counted(&b, 1000, false);
	expect_stop(test, &b, IBUDGET_EVENT_OVERSHOT, 1000);
	ibudget_budget_counted(&b, 7, false);
	expect_stop(test, &b, IBUDGET_EVENT_OVERSHOT, 1007);
}

static void huge_counts_and_margins_do_not_wrap(struct kunit *test)
{
	struct ibudget_budget b = armed(1000, IBUDGET_COUNTING);

	ibudget_budget_counted(&b, 5, false);
	start(&b, IBUDGET_UNLIMITED, false, MARGIN, IBUDGET_ENGINE_PMU);
	KUNIT_EXPECT_EQ(test, plan(&b).period, IBUDGET_UNLIMITED - 5 - MARGIN - 1);
	start(&b, 1000, false, IBUDGET_UNLIMITED, IBUDGET_ENGINE_PMU);
	KUNIT_EXPECT_EQ(test, plan(&b).action, IBUDGET_STEP);
}

static void total_in_the_past_is_overshot(struct kunit *test)
{
	struct ibudget_budget b = armed(1000, IBUDGET_COUNTING);

	ibudget_budget_counted(&b, 500, false);
	start(&b, 499, true, MARGIN, IBUDGET_ENGINE_PMU);
	expect_stop(test, &b, IBUDGET_EVENT_OVERSHOT, 500);
}

static void stepping_asks_for_a_plan_now_and_then(struct kunit *test)
{
	struct ibudget_budget b = armed(1000000, IBUDGET_STEPPING);

	while (stepped(&b, IBUDGET_RETIRED))
		;
	KUNIT_EXPECT_EQ(test, b.done, IBUDGET_STEPS_PER_PLAN);
	KUNIT_EXPECT_EQ(test, plan(&b).action, IBUDGET_COUNT);
}

static void restarted_call_stops_only_when_over(struct kunit *test)
{
	struct ibudget_budget b = armed(1, IBUDGET_STEPPING);

	stepped(&b, IBUDGET_IN_SYSCALL);
	SYSEXIT(&b, .restart_code = -ERESTARTSYS);
	KUNIT_EXPECT_EQ(test, plan(&b).action, IBUDGET_STEP);
	stepped(&b, IBUDGET_IN_SYSCALL);
	SYSEXIT(&b);
	expect_stop(test, &b, IBUDGET_EVENT_EXPIRED, 1);
}

static void loss_is_reported_once_and_remembered(struct kunit *test)
{
	struct ibudget_budget b = armed(1000, IBUDGET_COUNTING);

	ibudget_budget_counted(&b, 20, false);
	ibudget_budget_lose(&b);
	expect_stop(test, &b, IBUDGET_EVENT_LOST, 20);
	ibudget_budget_hold(&b, plan(&b).event);
	KUNIT_EXPECT_EQ(test, plan(&b).action, IBUDGET_STAY_HELD);
	KUNIT_EXPECT_TRUE(test, b.inexact);
}

static void point_outranks_expiry_but_not_overshoot(struct kunit *test)
{
	struct ibudget_budget *b = with_point(test, IBUDGET_ENGINE_PMU, 1);

	ibudget_budget_run(b, IBUDGET_COUNTING, false);
	ibudget_budget_counted(b, 1000, false);
	KUNIT_EXPECT_EQ(test, plan(b).event, IBUDGET_EVENT_POINT);
	ibudget_budget_counted(b, 1, false);
	KUNIT_EXPECT_EQ(test, plan(b).event, IBUDGET_EVENT_OVERSHOT);
}

static void only_a_completed_instruction_is_a_move(struct kunit *test)
{
	struct ibudget_budget b = armed(1000, IBUDGET_COUNTING);

	hit_breakpoint(&b);
	ibudget_budget_counted(&b, 1, false);
	ibudget_budget_run(&b, IBUDGET_STEPPING, false);
	stepped(&b, IBUDGET_NOT_YET);
	KUNIT_EXPECT_FALSE(test, b.moved);
	stepped(&b, IBUDGET_RETIRED);
	KUNIT_EXPECT_TRUE(test, b.moved);
}

static void undone_call_is_discounted_after_its_collection(struct kunit *test)
{
	struct ibudget_budget b = armed(1000, IBUDGET_COUNTING);

	ibudget_budget_counted(&b, 101, false);
	ibudget_budget_syscall_enter(&b);
	ibudget_budget_syscall_undone(&b);
	SYSEXIT(&b);
	ibudget_budget_counted(&b, 0, false);
	expect_stop(test, &b, IBUDGET_EVENT_SYSCALL, 100);
}

static void answered_call_counts_only_with_an_engine(struct kunit *test)
{
	struct ibudget_budget b = armed(0, IBUDGET_HELD);

	ibudget_budget_syscall_answered(&b);
	start(&b, 0, false, MARGIN, IBUDGET_ENGINE_NONE);
	expect_stop(test, &b, IBUDGET_EVENT_EXPIRED, 1);
	ibudget_budget_hold(&b, plan(&b).event);
	ibudget_budget_syscall_answered(&b);
	KUNIT_EXPECT_EQ(test, b.done, 1);
}

static void calls_are_tallied_once_and_only_for_the_counter(struct kunit *test)
{
	struct ibudget_budget b = armed(1000, IBUDGET_COUNTING);

	ibudget_budget_syscall_enter(&b);
	SYSEXIT(&b);
	/* One that seccomp denies. */
	SYSEXIT(&b);
	hit_breakpoint(&b);
	KUNIT_EXPECT_EQ(test, b.syscalls, 3);
	ibudget_budget_run(&b, IBUDGET_STEPPING, false);
	stepped(&b, IBUDGET_IN_SYSCALL);
	KUNIT_EXPECT_EQ(test, b.syscalls, 3);
}

static void end_outranks_denial_which_outranks_an_exit(struct kunit *test)
{
	struct ibudget_budget b = armed(0, IBUDGET_FREE);

	KUNIT_EXPECT_EQ(test, PLAN(&b, .is_exiting = true).event, IBUDGET_EVENT_EXITED);
	ibudget_budget_deny(&b);
	KUNIT_EXPECT_EQ(test, PLAN(&b, .is_exiting = true).event, IBUDGET_EVENT_DENIED);
	KUNIT_EXPECT_FALSE(test, ibudget_budget_plan_holds(&b, false));
	KUNIT_EXPECT_FALSE(test, ibudget_budget_is_about_to_run(&b));
	KUNIT_EXPECT_TRUE(test, ibudget_budget_mark_ended(&b));
	KUNIT_EXPECT_FALSE(test, ibudget_budget_mark_ended(&b));
	KUNIT_EXPECT_EQ(test, plan(&b).action, IBUDGET_RELEASE);
}

static void stop_with_no_hold_is_the_last_but_a_birth_is_held(struct kunit *test)
{
	struct ibudget_budget b = armed(0, IBUDGET_FREE), child;

	give(&b, REQUEST(.flags = IBUDGET_F_FOLLOW));
	KUNIT_EXPECT_EQ(test, plan(&b).action, IBUDGET_FINISH);
	KUNIT_EXPECT_TRUE(test, ibudget_budget_follows_children(&b));
	ibudget_budget_init(&child);
	ibudget_budget_inherit(&child, &b);
	expect_stop(test, &child, IBUDGET_EVENT_BORN, 0);
	KUNIT_EXPECT_EQ(test, PLAN(&child, .debugger_goes_first = true).action, IBUDGET_HOLD);
	KUNIT_EXPECT_EQ(test, PLAN(&b, .debugger_goes_first = true).action, IBUDGET_DEFER);
	KUNIT_EXPECT_EQ(test, PLAN(&child, .is_being_killed = true).action, IBUDGET_DEFER);
}

static void code_of_32_bits_is_held_but_never_run(struct kunit *test)
{
	struct ibudget_budget b = armed(0, IBUDGET_HELD);

	KUNIT_EXPECT_EQ(test, PLAN(&b, .is_32bit = true).action, IBUDGET_STAY_HELD);
	start(&b, 1, false, MARGIN, IBUDGET_ENGINE_STEP);
	KUNIT_EXPECT_EQ(test, PLAN(&b, .is_32bit = true).event, IBUDGET_EVENT_UNSUPPORTED);
	KUNIT_EXPECT_TRUE(test, SYSEXIT(&b, .is_32bit = true));
}

static void plan_that_is_put_off_is_made_behind_the_call(struct kunit *test)
{
	struct ibudget_budget b = armed(1000, IBUDGET_COUNTING);

	KUNIT_EXPECT_FALSE(test, SYSEXIT(&b));
	KUNIT_EXPECT_TRUE(test, SYSEXIT(&b, .has_signal = true));
	KUNIT_EXPECT_TRUE(test, SYSEXIT(&b, .counter_is_upset = true));
	KUNIT_EXPECT_TRUE(test, ibudget_budget_may_plan(&b, false, true));
	KUNIT_EXPECT_FALSE(test, ibudget_budget_may_plan(&b, true, false));
	KUNIT_EXPECT_TRUE(test, SYSEXIT(&b));
	plan(&b);
	KUNIT_EXPECT_FALSE(test, SYSEXIT(&b, .restart_code = -ERESTARTSYS));
	KUNIT_EXPECT_FALSE(test, ibudget_budget_may_plan(&b, false, true));
}

static void call_that_a_debugger_has_left_is_over(struct kunit *test)
{
	struct ibudget_budget b = armed(1, IBUDGET_STEPPING);

	stepped(&b, IBUDGET_IN_SYSCALL);
	SYSEXIT(&b, .restart_code = -ERESTARTSYS);
	KUNIT_EXPECT_EQ(test, ibudget_budget_plan(&b, &(struct ibudget_scene){ OTHER_PC }).event,
			IBUDGET_EVENT_EXPIRED);
}

static void request_that_replaces_another_keeps_its_promises(struct kunit *test)
{
	struct ibudget_budget *b = with_point(test, IBUDGET_ENGINE_PMU, 1);

	ibudget_budget_submit(
		b, REQUEST(.call = IBUDGET_CALL_SUBSTITUTE, .substitute.nr = 7, .result = 8));
	ibudget_budget_submit(b, REQUEST(.flags = IBUDGET_F_KEEP_POINTS));
	KUNIT_EXPECT_EQ(test, plan(b).action, IBUDGET_TAKE_REQUEST);
	KUNIT_EXPECT_EQ(test, b->request.call, IBUDGET_CALL_SUBSTITUTE);
	KUNIT_EXPECT_EQ(test, b->request.substitute.nr, 7);
	KUNIT_EXPECT_EQ(test, b->request.result, 8);
	/* The first has replaced the points by none. */
	ibudget_budget_take_request(b, PC);
	KUNIT_EXPECT_NULL(test, b->points);
}

static void exec_drops_the_points(struct kunit *test)
{
	struct ibudget_budget *b = with_point(test, IBUDGET_ENGINE_PMU, 1);

	ibudget_budget_exec(b);
	KUNIT_EXPECT_EQ(test, plan(b).action, IBUDGET_COUNT);
	KUNIT_EXPECT_NULL(test, b->points);
}

static void thread_with_no_count_steps_off_a_point_and_can_lose_it(struct kunit *test)
{
	struct ibudget_budget *b = with_point(test, IBUDGET_ENGINE_NONE, 5);

	KUNIT_EXPECT_EQ(test, plan(b).action, IBUDGET_STEP);
	ibudget_budget_run(b, IBUDGET_STEPPING, plan(b).once);
	KUNIT_EXPECT_FALSE(test, stepped(b, IBUDGET_RETIRED));
	ibudget_budget_lose(b);
	KUNIT_EXPECT_FALSE(test, b->inexact);
	stepped(b, IBUDGET_UNKNOWN);
	expect_stop(test, b, IBUDGET_EVENT_LOST, 0);
}

static void doubt_at_arming_outlasts_a_time_with_no_count(struct kunit *test)
{
	struct ibudget_budget b;

	ibudget_budget_init(&b);
	ibudget_budget_submit(&b,
			      &(struct ibudget_pending_request){ 1, 0, 0, IBUDGET_ENGINE_NONE });
	ibudget_budget_arm(&b, true);
	KUNIT_EXPECT_EQ(test, plan(&b).action, IBUDGET_DEFER);
	ibudget_budget_not_in_syscall(&b, false);
	ibudget_budget_take_request(&b, PC);
	KUNIT_EXPECT_EQ(test, plan(&b).action, IBUDGET_RUN_FREE);
	KUNIT_EXPECT_TRUE(test, b.inexact);
}

static void breakpoint_counts_if_delivered_and_is_a_loss_if_unclaimed(struct kunit *test)
{
	struct ibudget_budget b = armed(1000, IBUDGET_COUNTING);

	hit_breakpoint(&b);
	ibudget_budget_counted(&b, 1, false);
	KUNIT_EXPECT_EQ(test, b.done, 0);
	ibudget_budget_signal(&b, PC, true, true);
	KUNIT_EXPECT_EQ(test, b.done, 1);
	ibudget_budget_breakpoint(&b, ibudget_stride(IBUDGET_NOT_YET), false, PC);
	ibudget_budget_counted(&b, 1, false);
	expect_stop(test, &b, IBUDGET_EVENT_LOST, 2);
}

static void stride_gives_its_ticks_and_ends_the_step(struct kunit *test)
{
	struct ibudget_budget b = armed(1000, IBUDGET_STEPPING);

	ibudget_budget_step_begins(&b);
	ibudget_budget_stepped(&b, (struct ibudget_stride){ IBUDGET_RETIRED, 0, true }, PC, false);
	KUNIT_EXPECT_TRUE(test, b.mid_step);
	ibudget_budget_step_ended(&b, (struct ibudget_stride){ IBUDGET_RETIRED, 5 });
	KUNIT_EXPECT_FALSE(test, b.mid_step);
	KUNIT_EXPECT_EQ(test, b.done, 5);
	KUNIT_EXPECT_EQ(test, b.steps, 1);
}

static void only_some_sleeps_are_blocks_and_a_blocked_thread_stays_still(struct kunit *test)
{
	struct ibudget_budget b = armed(1000, IBUDGET_COUNTING);

	KUNIT_EXPECT_FALSE(test, ibudget_budget_blocks(&b, IBUDGET_SLEEP_INTERRUPTIBLE));
	ibudget_budget_syscall_enter(&b);
	KUNIT_EXPECT_FALSE(test, ibudget_budget_blocks(&b, IBUDGET_SLEEP_BRIEF));
	KUNIT_EXPECT_FALSE(test, ibudget_budget_blocks(&b, IBUDGET_SLEEP_VFORK));
	ibudget_budget_woke(&b);
	KUNIT_EXPECT_FALSE(test, ibudget_budget_blocks(&b, IBUDGET_SLEEP_VFORK));
	ibudget_budget_forked(&b);
	KUNIT_EXPECT_TRUE(test, ibudget_budget_blocks(&b, IBUDGET_SLEEP_VFORK));
	SYSEXIT(&b, .restart_code = -ERESTARTSYS);
	KUNIT_EXPECT_EQ(test, plan(&b).action, IBUDGET_COUNT);
	KUNIT_EXPECT_TRUE(test, b.still);
	KUNIT_EXPECT_FALSE(test, ibudget_budget_blocks(&b, IBUDGET_SLEEP_TRACED));
	give(&b, REQUEST(.count = 1000, .flags = TURNS | IBUDGET_F_REST_STOPPED));
	KUNIT_EXPECT_TRUE(test, ibudget_budget_blocks(&b, IBUDGET_SLEEP_TRACED));
}

static void held_thread_rests_until_it_has_a_request(struct kunit *test)
{
	struct ibudget_budget b = armed(0, IBUDGET_HELD);

	KUNIT_EXPECT_TRUE(test, ibudget_budget_is_out_of_hold(&b));
	KUNIT_EXPECT_FALSE(test, ibudget_budget_rests_in_hold(&b, IBUDGET_SLEEP_INTERRUPTIBLE));
	KUNIT_EXPECT_TRUE(test, ibudget_budget_rests_in_hold(&b, IBUDGET_SLEEP_STOPPED));
	ibudget_budget_wait(&b, true);
	KUNIT_EXPECT_TRUE(test, ibudget_budget_rests_in_hold(&b, IBUDGET_SLEEP_INTERRUPTIBLE));
	KUNIT_EXPECT_TRUE(test, b.held && b.offers_syscall);
	ibudget_budget_submit(&b, REQUEST(.flags = TURNS));
	KUNIT_EXPECT_FALSE(test, ibudget_budget_rests_in_hold(&b, IBUDGET_SLEEP_INTERRUPTIBLE));
	KUNIT_EXPECT_FALSE(test, b.held || b.offers_syscall);
}

static void hold_behind_a_call_needs_the_flag_to_hold(struct kunit *test)
{
	struct ibudget_budget b = armed(1000, IBUDGET_COUNTING);

	KUNIT_EXPECT_TRUE(test, SYSEXIT(&b, .hold_behind = true));
	expect_stop(test, &b, IBUDGET_EVENT_RETURNED, 0);
	give(&b, REQUEST(.count = 1000));
	KUNIT_EXPECT_EQ(test, plan(&b).action, IBUDGET_COUNT);
}

static bool hit(struct ibudget_budget *b, bool fails_condition)
{
	return ibudget_budget_hit(b, &(struct ibudget_hit){ .pc = PC,
							    .can_pass = true,
							    .fails_condition = fails_condition });
}

static void only_the_last_hit_that_meets_the_condition_needs_a_plan(struct kunit *test)
{
	struct ibudget_budget *b = with_point(test, IBUDGET_ENGINE_NONE, 3);

	KUNIT_EXPECT_TRUE(test, hit(b, false));
	KUNIT_EXPECT_TRUE(test, hit(b, false));
	KUNIT_EXPECT_TRUE(test, hit(b, true));
	KUNIT_EXPECT_FALSE(test, hit(b, false));
	expect_stop(test, b, IBUDGET_EVENT_POINT, 0);
}

static void plan_behind_a_pass_counts_only_a_new_arrival(struct kunit *test)
{
	struct ibudget_budget *b = with_point(test, IBUDGET_ENGINE_PMU, 3);

	ibudget_budget_run(b, IBUDGET_COUNTING, false);
	KUNIT_EXPECT_TRUE(test, hit(b, false));
	ibudget_budget_end_pass(b, PC, true);
	ibudget_budget_counted(b, 10, false);
	KUNIT_EXPECT_EQ(test, plan(b).action, IBUDGET_COUNT);
	KUNIT_EXPECT_TRUE(test, hit(b, false));
	/* An interrupt comes at the next arrival, ahead of its hit. */
	ibudget_budget_end_pass(b, PC, false);
	expect_stop(test, b, IBUDGET_EVENT_POINT, 10);
}

static void lost_branches_leave_the_instructions_exact(struct kunit *test)
{
	struct ibudget_budget b = armed(0, IBUDGET_FREE);

	give(&b, REQUEST(.count = 1000, .flags = TURNS | IBUDGET_F_BRANCHES, .branches.count = 9));
	ibudget_budget_counted_branches(&b, 2, true);
	expect_stop(test, &b, IBUDGET_EVENT_LOST, 0);
	KUNIT_EXPECT_TRUE(test, b.branches.inexact);
	KUNIT_EXPECT_FALSE(test, b.inexact);
}

static void stride_that_goes_on_behind_the_last_branch_overshoots(struct kunit *test)
{
	struct ibudget_budget b = armed(0, IBUDGET_FREE);

	give(&b, REQUEST(.count = 1000, .flags = TURNS | IBUDGET_F_BRANCHES, .branches.count = 1));
	KUNIT_EXPECT_FALSE(test, ibudget_branches_have_room(&b.branches, 1));
	ibudget_budget_advance(&b,
			       (struct ibudget_stride){ IBUDGET_RETIRED, .ticks = 4, .branches = 1,
							.since_branch = 2, .branch_pc = PC });
	expect_stop(test, &b, IBUDGET_EVENT_OVERSHOT, 4);
}

static struct kunit_case budget_cases[] = {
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
	KUNIT_CASE(undone_call_is_discounted_after_its_collection),
	KUNIT_CASE(answered_call_counts_only_with_an_engine),
	KUNIT_CASE(calls_are_tallied_once_and_only_for_the_counter),
	KUNIT_CASE(end_outranks_denial_which_outranks_an_exit),
	KUNIT_CASE(stop_with_no_hold_is_the_last_but_a_birth_is_held),
	KUNIT_CASE(code_of_32_bits_is_held_but_never_run),
	KUNIT_CASE(plan_that_is_put_off_is_made_behind_the_call),
	KUNIT_CASE(call_that_a_debugger_has_left_is_over),
	KUNIT_CASE(request_that_replaces_another_keeps_its_promises),
	KUNIT_CASE(exec_drops_the_points),
	KUNIT_CASE(thread_with_no_count_steps_off_a_point_and_can_lose_it),
	KUNIT_CASE(doubt_at_arming_outlasts_a_time_with_no_count),
	KUNIT_CASE(breakpoint_counts_if_delivered_and_is_a_loss_if_unclaimed),
	KUNIT_CASE(stride_gives_its_ticks_and_ends_the_step),
	KUNIT_CASE(only_some_sleeps_are_blocks_and_a_blocked_thread_stays_still),
	KUNIT_CASE(held_thread_rests_until_it_has_a_request),
	KUNIT_CASE(hold_behind_a_call_needs_the_flag_to_hold),
	KUNIT_CASE(only_the_last_hit_that_meets_the_condition_needs_a_plan),
	KUNIT_CASE(plan_behind_a_pass_counts_only_a_new_arrival),
	KUNIT_CASE(lost_branches_leave_the_instructions_exact),
	KUNIT_CASE(stride_that_goes_on_behind_the_last_branch_overshoots),
	{},
};

static struct kunit_suite budget_suite = { .name = "ibudget_budget", .test_cases = budget_cases };
kunit_test_suite(budget_suite);

MODULE_DESCRIPTION("KUnit tests of ibudget");
MODULE_LICENSE("GPL");
