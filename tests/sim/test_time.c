// SPDX-License-Identifier: GPL-2.0
/* Virtual time and timeouts, against the machine's own clock. */
#include "generate.h"
#include "harness.h"
#include "machine.h"

#define PROGRAMS scale(40, 1000)

/* How many timeouts of each kind have been seen. */
struct tally {
	unsigned int due, jumps;
};

static void check_reading(const struct trace_entry *reading, int64_t *latest)
{
	assert_int_equal(reading->value, UPTIME + reading->time + COST_OF_A_READING);
	assert_true(reading->value > *latest);
	*latest = reading->value;
}

static void check_timeout(const struct trace_entry *timeout, unsigned int format,
			  struct tally *tally)
{
	/* In format 2, the instructions since the wait began have not moved the clock yet. */
	int64_t owed = format == 1 ? 0 : (int64_t)(timeout->instructions - timeout->since);

	assert_int_equal(timeout->value, timeout->earliest);
	if (timeout->value <= timeout->time + owed) {
		tally->due++;
		return;
	}
	/* The clock may jump only while no thread can run. */
	assert_int_equal(timeout->runnable, 0);
	tally->jumps++;
}

/* For a run whose timeouts no line has chosen. */
static void check_trace(unsigned int format, struct tally *tally)
{
	int64_t latest = 0;

	trace_for_each(entry, simulation.trace) {
		if (entry->kind == TRACE_READING)
			check_reading(entry, &latest);
		else if (entry->kind == TRACE_TIMEOUT)
			check_timeout(entry, format, tally);
		else if (entry->kind == TRACE_RUN)
			assert_true(entry->time < entry->earliest);
	}
	assert_true(latest);
}

static void timeouts_fire_in_deadline_order_and_neither_early_nor_late(void **state G_GNUC_UNUSED)
{
	struct tally tally = { 0 };

	for (unsigned int seed = 0; seed < PROGRAMS; seed++) {
		simulate_random(seed);
		assert_ends(record(seed, 1 + seed % 8), "exit 0");
		check_trace(2, &tally);
		assert_ends(play(""), "exit 0");
		check_trace(1, &tally);
	}
	assert_true(tally.due > PROGRAMS && tally.jumps > PROGRAMS);
}

static void sleepers_wake_by_deadline_and_not_by_length(void **state G_GNUC_UNUSED)
{
	simulate("spawn long; spawn twice; spawn until; join 2; quit 0\n"
		 "long: sleep 9000; exit\n"
		 "twice: sleep 5000; sleep 3000; exit\n"
		 "until: wait_until q 7000; assert ETIMEDOUT; exit");
	assert_ends(play(""), "exit 0");
	assert_threads(TRACE_TIMEOUT, "3 4 3 2");
}

/* The sleep begins at 1 ns and ends at 501 ns, which T1 is 499 instructions short of by then. */
static void a_thread_that_runs_alone_is_stopped_at_a_deadline(void **state G_GNUC_UNUSED)
{
	simulate("spawn sleeper; spin: jump spin; sleeper: sleep 500; quit 0");
	assert_ends(play("run T1 1\nrun T2 until block"), "exit 0");
	assert_trace("T1:1 T2:1 T1:499 T2! T1:99501 T2:1");
}

static void a_timeout_line_jumps_to_its_deadline_and_never_back(void **state G_GNUC_UNUSED)
{
	simulate("spawn short; sleep 3000000000; clock; join 2; quit 0\n"
		 "short: sleep 1000; clock; exit");
	assert_ends(play("run T1 until block\nrun T2 until block\ntimeout T1\nrun T1 until block\n"
			 "timeout T2"),
		    "exit 0");
	assert_trace("T1:2 T2:1 T1! T1:3 T1=1003000010001 T2! T2:2 T2=1003000020004 T1:1");
}

static void a_wait_that_is_woken_does_not_time_out(void **state G_GNUC_UNUSED)
{
	simulate("spawn waker; wait q 5000; assert 0; join 2; quit 0\n"
		 "waker: wake q 1; sleep 9000; exit");
	assert_ends(play(""), "exit 0");
	assert_threads(TRACE_TIMEOUT, "2");
}

int test_time(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(timeouts_fire_in_deadline_order_and_neither_early_nor_late),
		cmocka_unit_test(sleepers_wake_by_deadline_and_not_by_length),
		cmocka_unit_test(a_thread_that_runs_alone_is_stopped_at_a_deadline),
		cmocka_unit_test(a_timeout_line_jumps_to_its_deadline_and_never_back),
		cmocka_unit_test(a_wait_that_is_woken_does_not_time_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
