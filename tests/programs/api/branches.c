// SPDX-License-Identifier: GPL-2.0
/*
 * The count of branches, and the three ways to stop by it.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>

#include "branched.h"

#define TOTAL (IBUDGET_F_BRANCHES | IBUDGET_F_TOTAL)
#define LOOSE (IBUDGET_F_BRANCHES | IBUDGET_F_LOOSE)
/* Of the code from one branch to the next. */
#define LONGEST_RUN 5
#define INSTRUCTIONS_PER_LAP 9

/* The total at the end of that @turn, or 0 behind the last. */
static uint64_t next_total(uint64_t total, unsigned int turn)
{
	uint64_t margin = setting("BRANCH_MARGIN"), far = counts_branches() ? 1000001 : 301;
	const uint64_t lengths[] = {
		1, 2, 3, margin + 1, margin + MIN_PERIOD + 1, far, 4, far + 1
	};

	return turn < ARRAY_SIZE(lengths) ? total + lengths[turn] : 0;
}

CASE(an_exact_stop_is_right_behind_its_branch)
{
	pid_t pid = start_laps();

	for (uint64_t turn = 0, total = 0; (total = next_total(total, turn)); turn++) {
		struct ibudget_event before = latest[1];
		uint64_t count = turn % 2 ? total : total - before.branches;
		struct ibudget_event event = take(TURN(1, turn % 2 ? TOTAL : IBUDGET_F_BRANCHES,
						       .branches = branches(count, NULL)),
						  IBUDGET_EVENT_EXPIRED);

		check_place(event, total, behind_branch(total));
		CHECK_EQ(event.branch_pc, event.pc);
		CHECK_EQ(event.since_branch, 0);
		CHECK(!counts_branches() ||
		      event.steps - before.steps <=
			      (setting("BRANCH_MARGIN") + MIN_PERIOD) * LONGEST_RUN);
	}
	end(pid);
}

static void run_every_kind(void)
{
	for (;;)
		every_kind((char *)shared + 64);
}

CASE(each_kind_of_branch_counts_once)
{
	struct ibudget_point point = { (uintptr_t)every_kind_end, 1 };
	pid_t pid = start(run_every_kind);
	uint64_t calls = run_to(1, every_kind).calls;
	struct ibudget_event event =
		take(TURN(1, IBUDGET_F_BRANCHES, .branches = branches(IBUDGET_UNLIMITED, NULL),
			  .nr_points = 1, .points = (uintptr_t)&point),
		     IBUDGET_EVENT_POINT);

	CHECK_EQ(event.branches, BRANCHES_OF_EVERY_KIND);
	CHECK_EQ(event.calls, calls + 1);
	end(pid);
}

static void check_anchors(bool has_breakpoint)
{
	for (uint64_t turn = 0, total = 0; (total = next_total(total, turn)); turn++) {
		const char *anchor = total % 2 ? lap_middle : lap_top;
		struct ibudget_event before = latest[1];
		struct ibudget_event event = take(
			TURN(1, TOTAL, .branches = branches(total, anchor)), IBUDGET_EVENT_EXPIRED);
		uint64_t hits = event.hits - before.hits;

		check_place(event, total, anchor);
		if (!has_breakpoint || !counts_branches()) {
			CHECK_EQ(hits, 0);
			continue;
		}
		CHECK(hits <= (setting("BRANCH_MARGIN") + MIN_PERIOD) / 2 + 1);
		CHECK(event.steps - before.steps <= 2 + (DEBUG_REGISTER_TRAPS_AGAIN ? hits : 0));
	}
}

CASE(an_anchor_is_found_with_a_trap_for_each_arrival_in_the_margin)
{
	pid_t pid = start_laps();

	check_anchors(true);
	end(pid);
}

static void take_debug_registers(pid_t pid)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_BREAKPOINT,
					.size = sizeof(attr),
					.bp_type = HW_BREAKPOINT_X,
					.bp_addr = sled_pc(0),
					.bp_len = NOP_SIZE == 1 ? sizeof(long) : NOP_SIZE,
					.exclude_kernel = 1 };

	for (int i = 0; i < NR_DEBUG_REGISTERS; i++)
		SYS(syscall(SYS_perf_event_open, &attr, pid, -1, -1, 0));
}

CASE(an_anchor_is_found_with_no_debug_register)
{
	pid_t pid = start(run_laps);

	take_debug_registers(pid);
	run_to(1, laps);
	check_anchors(false);
	end(pid);
}

CASE(a_thread_that_stands_at_its_anchor_has_arrived)
{
	pid_t pid = start_laps();
	struct ibudget_event first =
		take(TURN(1, TOTAL, .branches = branches(7, lap_even)), IBUDGET_EVENT_EXPIRED);
	struct ibudget_event again =
		take(TURN(1, TOTAL, .branches = branches(7, lap_even)), IBUDGET_EVENT_EXPIRED);

	check_place(again, 7, lap_even);
	CHECK_EQ(again.steps + again.hits, first.steps + first.hits);
	check_place(
		take(TURN(1, TOTAL, .branches = branches(7, lap_middle)), IBUDGET_EVENT_EXPIRED), 7,
		lap_middle);
	end(pid);
}

CASE(a_run_that_misses_its_anchor_is_overshot)
{
	pid_t pid = start_laps();
	struct ibudget_event event =
		take(TURN(1, TOTAL, .branches = branches(501, lap_top)), IBUDGET_EVENT_OVERSHOT);

	CHECK(event.branches > 501);
	/* The count is true all the same. */
	check_place(take(TURN(1, TOTAL, .branches = branches(event.branches + 1, NULL)),
			 IBUDGET_EVENT_EXPIRED),
		    event.branches + 1, behind_branch(event.branches + 1));
	take(TURN(1, TOTAL, .branches = branches(501, NULL)), IBUDGET_EVENT_OVERSHOT);
	end(pid);
}

CASE(too_small_a_margin_gives_no_wrong_stop)
{
	pid_t pid = start_laps();
	unsigned int overshoots = 0;

	for (int turn = 0; turn < 20; turn++) {
		uint64_t total = latest[1].branches + 200;
		const char *place = total % 2 ? lap_middle : lap_top;
		struct ibudget_request *request =
			TURN(1, TOTAL, .branches = branches(total, turn % 2 ? place : NULL));

		request->branches.margin = turn;
		rearm(request);
		await_quiet();
		if (latest[1].type == IBUDGET_EVENT_EXPIRED) {
			check_place(latest[1], total, turn % 2 ? place : behind_branch(total));
			continue;
		}
		CHECK_EQ(latest[1].type, IBUDGET_EVENT_OVERSHOT);
		CHECK(latest[1].branches >= total);
		overshoots++;
	}
	CHECK_EQ(overshoots > 0, counts_branches());
	end(pid);
}

CASE(a_loose_stop_is_right_behind_some_branch)
{
	pid_t pid = start_laps();

	for (uint64_t turn = 0; turn < 20; turn++) {
		uint64_t count = 1 + turn * (counts_branches() ? 997 : 7);
		struct ibudget_event before = latest[1];
		struct ibudget_event event = take(TURN(1, LOOSE, .branches = branches(count, NULL)),
						  IBUDGET_EVENT_EXPIRED);

		CHECK(event.branches >= before.branches + count);
		check_place(event, event.branches, behind_branch(event.branches));
		CHECK(event.branch_pc == event.pc && !event.since_branch);
		CHECK(!counts_branches() ||
		      event.steps + event.hits - before.steps - before.hits <= LONGEST_RUN);
	}
	end(pid);
}

static void run_endless_loop(void)
{
	endless_loop(&shared->progress);
}

CASE(a_loop_with_no_branch_goes_on_until_it_is_held)
{
	pid_t pid = start(run_endless_loop);
	uint64_t count = ENDLESS_LOOP_HAS_BRANCH ? IBUDGET_UNLIMITED : 5;

	run_to(1, endless_loop);
	/* It has no turn to end. */
	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_HOLD), 0);
	rearm(TURN(1, LOOSE, .branches = branches(count, NULL)));
	await_progress();
	await_progress();
	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_HOLD), 0);
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_INTERRUPTED);
	CHECK(ENDLESS_LOOP_HAS_BRANCH || !latest[1].branches);
	check_no_progress();
	end(pid);
}

CASE(steps_leave_a_trail_from_the_latest_branch)
{
	pid_t pid = start_laps();
	struct ibudget_event event;

	take(TURN(1, TOTAL, .branches = branches(3, NULL)), IBUDGET_EVENT_EXPIRED);
	event = take(&(struct ibudget_request)IBUDGET_REQUEST(.thread = 1, .flags = TURNS,
							      .count = 2,
							      .engine = IBUDGET_ENGINE_STEP),
		     IBUDGET_EVENT_EXPIRED);
	check_place(event, 3, lap_middle);
	CHECK_EQ(event.branch_pc, (uintptr_t)lap_odd);
	CHECK_EQ(event.since_branch, 2);
	/* These branches are not counted. */
	event = run_to(1, lap_odd);
	CHECK_EQ(event.branches, 3);
	CHECK_EQ(event.branch_pc, engine == IBUDGET_ENGINE_STEP ? (uintptr_t)lap_odd : 0);
	CHECK_EQ(event.since_branch, 0);
	end(pid);
}

CASE(the_first_limit_that_is_reached_stops_the_thread)
{
	pid_t pid = start_laps();
	struct ibudget_request *request =
		TURN(1, IBUDGET_F_BRANCHES, .branches = branches(50, NULL));
	struct ibudget_event event;

	request->count = 50 * INSTRUCTIONS_PER_LAP;
	check_place(take(request, IBUDGET_EVENT_EXPIRED), 50, lap_top);
	if (engine != IBUDGET_ENGINE_NONE) {
		uint64_t before = latest[1].instructions;

		request->count = 20;
		event = take(request, IBUDGET_EVENT_EXPIRED);
		CHECK_EQ(event.instructions, before + 20);
		CHECK(event.branches > 50 && event.branches < 60);
	}
	end(pid);
}

CASE(points_and_an_anchor_share_a_run)
{
	struct ibudget_point points[] = { { (uintptr_t)lap_middle, 150 },
					  { (uintptr_t)lap_odd, 1000 } };
	pid_t pid = start_laps();
	struct ibudget_branches aim = branches(401, lap_middle);

	check_place(
		take(TURN(1, TOTAL, .branches = aim, .nr_points = 2, .points = (uintptr_t)points),
		     IBUDGET_EVENT_POINT),
		299, lap_middle);
	check_place(take(TURN(1, TOTAL | IBUDGET_F_KEEP_POINTS, .branches = aim),
			 IBUDGET_EVENT_EXPIRED),
		    401, lap_middle);
	check_place(take(TURN(1, TOTAL | IBUDGET_F_KEEP_POINTS,
			      .branches = branches(IBUDGET_UNLIMITED, NULL)),
			 IBUDGET_EVENT_POINT),
		    599, lap_middle);
	end(pid);
}

/* Each stop has the thread plan wherever it is, also between a hit and its instruction. */
CASE(no_arrival_is_miscounted_by_a_plan_in_between)
{
	struct ibudget_point point = { (uintptr_t)lap_middle, 3000 };
	struct ibudget_event event = IBUDGET_EVENT_INIT;
	pid_t pid = start_laps();

	rearm(TURN(1, 0, .nr_points = 1, .points = (uintptr_t)&point));
	while (shared->progress < point.hits / 2) {
		stop_as_tracer(pid);
		SYS(ptrace(PTRACE_DETACH, pid, NULL, NULL));
		usleep(500);
	}
	while (event.type != IBUDGET_EVENT_POINT)
		event = next_event();
	CHECK_EQ(shared->progress, point.hits);
	end(pid);
}

static void run_to_condition(struct ibudget_condition condition, uint64_t hits)
{
	struct ibudget_point point = { (uintptr_t)lap_middle, hits };

	take(TURN(1, IBUDGET_F_IF, .condition = condition, .nr_points = 1,
		  .points = (uintptr_t)&point),
	     IBUDGET_EVENT_POINT);
}

CASE(only_arrivals_that_meet_the_condition_count)
{
	pid_t pid = start_laps();

	run_to_condition(
		(struct ibudget_condition){ LAPS_LEFT_INDEX, .mask = ~0UL, .value = LAPS - 299 },
		1);
	CHECK_EQ(shared->progress, 300);
	run_to_condition((struct ibudget_condition){ IBUDGET_IN_MEMORY,
						     .address = (uintptr_t)&shared->progress,
						     .mask = 63, .value = 64 + 5 },
			 3);
	CHECK_EQ(shared->progress, 7 * 64 + 5);
	end(pid);
}

CASE(a_word_that_is_not_there_has_no_value)
{
	struct ibudget_point point = { (uintptr_t)lap_middle, 1 };
	const uint64_t addresses[] = { 8, -8UL };
	pid_t pid = start_laps();

	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++)
		take(TURN(1, IBUDGET_F_BRANCHES | IBUDGET_F_IF, .branches = branches(20, NULL),
			  .condition = { IBUDGET_IN_MEMORY, .address = addresses[i] },
			  .nr_points = 1, .points = (uintptr_t)&point),
		     IBUDGET_EVENT_EXPIRED);
	end(pid);
}

CASE(a_debugger_gets_the_registers_of_a_held_thread)
{
	struct ibudget_point points[] = { { (uintptr_t)lap_top, 9 },
					  { (uintptr_t)lap_odd, 9 },
					  { (uintptr_t)lap_even, 9 },
					  { (uintptr_t)lap_middle, 2 } };
	pid_t pid = start_laps();

	take(TURN(1, 0, .nr_points = ARRAY_SIZE(points), .points = (uintptr_t)points),
	     IBUDGET_EVENT_POINT);
	stop_as_tracer(pid);
	set_debug_register(pid, sled_pc(0), false, true);
	end(pid);
}

CASE(branches_and_conditions_that_make_no_sense)
{
	const struct ibudget_request *bad[] = {
		TURN(1, IBUDGET_F_LOOSE),
		TURN(1, LOOSE, .branches.anchor = 1),
		TURN(1, TOTAL, .branches.anchor = -4096UL),
		TURN(1, TOTAL, .branches.event = IBUDGET_BRANCHES_APPLE + 1),
		TURN(1, TOTAL, .branches.reserved = 1),
		TURN(1, IBUDGET_F_IF, .condition.index = IBUDGET_NR_REGS),
		TURN(1, IBUDGET_F_IF, .condition = { IBUDGET_IN_MEMORY, .address = 4 }),
		TURN(1, IBUDGET_F_IF, .condition.reserved = 1),
	};
	pid_t pid = start(run_laps);
	struct subject plain = spawn_held(work);

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		CHECK_EQ(ibudget_rearm(handle, bad[i]), -EINVAL);
	CHECK_EQ(ibudget_rearm(handle, REQUEST(.thread = plain.thread, .flags = IBUDGET_F_IF)),
		 -EACCES);
	end(plain.pid);
	end(pid);
}
