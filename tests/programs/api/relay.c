// SPDX-License-Identifier: GPL-2.0
/*
 * Turns that pass from thread to thread with no word from the owner.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include <linux/perf_event.h>

#include "branched.h"

#define THREADS 3

static struct ibudget_leg legs[IBUDGET_MAX_LEGS];
static pid_t pids[THREADS + 1];

static void start_runners(void)
{
	for (unsigned int thread = 1; thread <= THREADS; thread++) {
		pids[thread] = start(run_laps);
		run_to(thread, laps);
		latest[1].type = IBUDGET_EVENT_EXPIRED;
	}
}

static void end_runners(void)
{
	for (unsigned int thread = 1; thread <= THREADS; thread++)
		end(pids[thread]);
}

static struct ibudget_leg leg(unsigned int thread, uint64_t count, const char *pc)
{
	return (struct ibudget_leg){
		.pc = (uintptr_t)pc,
		.request = *TURN(thread, IBUDGET_F_BRANCHES, .branches = branches(count, NULL)),
	};
}

static int relay(unsigned int count)
{
	return ibudget_relay(handle,
			     &(struct ibudget_relay){ sizeof(struct ibudget_relay), 0, count,
						      sizeof(legs[0]), (uintptr_t)legs });
}

static struct ibudget_event expect_leg(unsigned int thread, enum ibudget_event_type type,
				       bool passes)
{
	struct ibudget_event event = expect_event(type);

	CHECK_EQ(event.thread, thread);
	CHECK_EQ(!!(event.flags & IBUDGET_E_PASSED), passes);
	return event;
}

CASE(each_leg_is_reported_in_order_and_quiet_comes_once)
{
	unsigned int count = engine == IBUDGET_ENGINE_NONE ? IBUDGET_MAX_LEGS : 50;
	uint64_t totals[THREADS + 1] = { 0 };

	start_runners();
	for (unsigned int i = 0; i < count; i++) {
		/* Some threads follow themselves. */
		unsigned int thread = 1 + (i - i / 5) % THREADS;

		totals[thread] += 1 + i % 3;
		legs[i] = leg(thread, 1 + i % 3, i % 7 ? behind_branch(totals[thread]) : NULL);
	}
	CHECK_EQ(relay(count), 0);
	memset(totals, 0, sizeof(totals));
	for (unsigned int i = 0; i < count; i++) {
		unsigned int thread = legs[i].request.thread;

		totals[thread] += legs[i].request.branches.count;
		check_place(expect_leg(thread, IBUDGET_EVENT_EXPIRED, i + 1 < count),
			    totals[thread], behind_branch(totals[thread]));
	}
	expect_event(IBUDGET_EVENT_QUIET);
	expect_no_event();
	end_runners();
}

static void expect_end_without(unsigned int thread)
{
	expect_event(IBUDGET_EVENT_QUIET);
	CHECK_EQ(query(thread).branches, 0);
	end_runners();
}

CASE(a_leg_that_ends_elsewhere_is_the_last)
{
	start_runners();
	legs[0] = leg(1, 2, lap_top);
	legs[1] = leg(2, 2, lap_odd);
	legs[2] = leg(3, 2, NULL);
	CHECK_EQ(relay(3), 0);
	expect_leg(1, IBUDGET_EVENT_EXPIRED, true);
	check_place(expect_leg(2, IBUDGET_EVENT_EXPIRED, false), 2, lap_top);
	expect_end_without(3);
}

static volatile uint64_t zero, high_bit;

static void expect_end_at_guard(uintptr_t guard)
{
	legs[0] = leg(1, 2, NULL);
	legs[0].guard = (uintptr_t)&zero;
	legs[1] = leg(2, 2, NULL);
	legs[1].guard = guard;
	legs[2] = leg(3, 2, NULL);
	CHECK_EQ(relay(3), 0);
	expect_leg(1, IBUDGET_EVENT_EXPIRED, true);
	expect_leg(2, IBUDGET_EVENT_EXPIRED, false);
	expect_event(IBUDGET_EVENT_QUIET);
	CHECK_EQ(query(3).branches, 0);
}

CASE(a_guard_that_is_set_or_unreadable_ends_the_relay)
{
	void *untouched = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(untouched != MAP_FAILED);
	/* A child starts with the pages that have been written to. */
	zero = 0;
	high_bit = 1UL << 63;
	start_runners();
	expect_end_at_guard((uintptr_t)&high_bit);
	expect_end_at_guard((uintptr_t)untouched);
	expect_end_at_guard(-4096UL);
	legs[1].guard = (uintptr_t)&zero + 4;
	CHECK_EQ(relay(3), -EINVAL);
	end_runners();
}

CASE(a_guard_needs_the_grant)
{
	pid_t pid = SYS(fork());

	if (!pid) {
		CHECK_EQ(ibudget_arm(handle, REQUEST(.flags = TURNS)), 1);
		run_laps();
	}
	await_quiet();
	legs[0] = leg(1, 2, NULL);
	legs[0].guard = (uintptr_t)&zero;
	CHECK_EQ(relay(1), -EACCES);
	legs[0].guard = 0;
	CHECK_EQ(relay(1), 0);
	end(pid);
}

CASE(the_first_leg_that_wants_a_counter_decides_what_it_is)
{
	pid_t pid = start(run_laps);

	legs[0] = (struct ibudget_leg){ .request = *TURN(1, IBUDGET_F_CALLS, .calls = 0) };
	legs[0].request.engine = IBUDGET_ENGINE_PMU;
	legs[1] = legs[0];
	legs[1].request.calibration.pmu = PERF_TYPE_SOFTWARE;
	CHECK_EQ(relay(2), 0);
	expect_leg(1, IBUDGET_EVENT_EXPIRED, true);
	expect_leg(1, IBUDGET_EVENT_EXPIRED, false);
	end(pid);
}

static void start_long_relay(void)
{
	start_runners();
	legs[0] = leg(1, IBUDGET_UNLIMITED, NULL);
	legs[1] = leg(2, 2, NULL);
	CHECK_EQ(relay(2), 0);
	await_progress();
}

CASE(a_request_drops_the_rest)
{
	start_long_relay();
	rearm(TURN(1, IBUDGET_F_CALLS, .calls = 0));
	expect_leg(1, IBUDGET_EVENT_EXPIRED, false);
	expect_end_without(2);
}

CASE(a_turn_that_is_ended_is_the_last)
{
	start_long_relay();
	CHECK_EQ(relay(2), -EAGAIN);
	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_HOLD), 0);
	expect_leg(1, IBUDGET_EVENT_INTERRUPTED, false);
	expect_end_without(2);
}

static void work_and_ask(void)
{
	work();
	syscall(SYS_getppid);
}

CASE(any_other_news_drops_the_rest)
{
	pids[1] = start(work_and_ask);
	pids[2] = start(run_laps);
	pids[3] = start(run_laps);
	legs[0] = (struct ibudget_leg){ .request = *TURN(1, IBUDGET_F_CALLS, .calls = 1) };
	legs[1] = leg(2, 2, NULL);
	CHECK_EQ(relay(2), 0);
	await_progress();
	end(pids[3]);
	shared->finish = true;
	expect_leg(3, IBUDGET_EVENT_EXITED, false);
	expect_leg(1, IBUDGET_EVENT_EXPIRED, false);
	expect_event(IBUDGET_EVENT_QUIET);
	CHECK_EQ(query(2).branches, 0);
	end(pids[1]);
	end(pids[2]);
}

CASE(a_relay_with_one_bad_leg_does_not_begin)
{
	struct ibudget_point point = { (uintptr_t)lap_top, 1 };
	const struct ibudget_request *bad[] = {
		TURN(2, 0, .nr_points = 1, .points = (uintptr_t)&point),
		TURN(2, IBUDGET_F_KEEP_POINTS),
		TURN(2, IBUDGET_F_READINGS),
		TURN(2, IBUDGET_F_SET_REGS),
		TURN(2, 0, .call = IBUDGET_CALL_RUN),
		REQUEST(.thread = 2),
		HOLD(.thread = THREADS + 1),
	};
	struct subject takes_no_turns;

	start_runners();
	takes_no_turns = spawn_held(work);
	legs[0] = leg(1, 2, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		legs[1].request = *bad[i];
		CHECK_EQ(relay(2), -EINVAL);
	}
	legs[1] = leg(THREADS + 2, 2, NULL);
	CHECK_EQ(relay(2), -ESRCH);
	CHECK_EQ(relay(0), -EINVAL);
	CHECK_EQ(relay(IBUDGET_MAX_LEGS + 1), -E2BIG);
	check_no_progress();
	end(takes_no_turns.pid);
	end_runners();
}

CASE(closing_the_file_ends_a_relay_and_its_reports)
{
	start_runners();
	legs[0] = leg(1, 2, NULL);
	legs[1] = leg(2, IBUDGET_UNLIMITED, NULL);
	legs[2] = leg(3, 2, NULL);
	CHECK_EQ(relay(3), 0);
	while (shared->progress < 10)
		usleep(1000);
	ibudget_close(handle);
	end(pids[2]);
	await_progress();
	end(pids[1]);
	end(pids[3]);
}
