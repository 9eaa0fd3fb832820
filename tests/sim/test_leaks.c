// SPDX-License-Identifier: GPL-2.0
/* One process makes many runs, and keeps nothing of any, however it has ended. */
#include <errno.h>
#include <sanitizer/lsan_interface.h>

#include "census.h"
#include "harness.h"
#include "mishaps.h"

#define RUNS 1000
/* By then each way to fail has been taken, and the libraries have set up what they keep. */
#define SETTLED 100

/* It makes each kind of call that the device can refuse. */
#define SOUND                                                                                      \
	"add 1; add 1; spawn other; clock; lock m; sleep 50; unlock m; join 2; quit 0\n"           \
	"other: lock m; yield; unlock m; exit"

/* Which call or turn the next fault comes at. */
static unsigned int moment;

static struct result record_text(const char *text)
{
	simulate(text);
	return record(moment, 3);
}

static struct result program_crashes(char *command G_GNUC_UNUSED)
{
	return record_text("spawn other; wait q 0; other: sleep 10; crash");
}

static struct result program_aborts(char *command G_GNUC_UNUSED)
{
	return record_text("spawn other; assert 1; other: wait q 0");
}

static struct result program_exits_with_1(char *command G_GNUC_UNUSED)
{
	return record_text("spawn other; quit 1; other: sleep 900; exit");
}

static struct result program_deadlocks(char *command G_GNUC_UNUSED)
{
	return record_text("lock m; spawn other; join 2; other: lock m");
}

static struct result program_hangs(char *command G_GNUC_UNUSED)
{
	simulate("poll: sleep 30000000000; jump poll");
	return play("expect hang");
}

static struct result device_is_missing(char *command G_GNUC_UNUSED)
{
	simulation.open_errno = ENOENT;
	return record(1, 3);
}

static struct result device_does_not_arm(char *command G_GNUC_UNUSED)
{
	simulation.arm_errno = EUSERS;
	return record(1, 3);
}

static struct result device_refuses(char *command G_GNUC_UNUSED)
{
	simulation.refused_call = 1 + moment % 40;
	return record(1, 3);
}

static struct result stop_is_late(char *command G_GNUC_UNUSED)
{
	simulation.late_turn = 1;
	return play("run T1 1");
}

static struct result record_with_gap(enum ibudget_event_type type)
{
	simulation.gap = type;
	simulation.gap_turn = 1 + moment % 10;
	return record(1, 3);
}

static struct result thread_is_missed(char *command G_GNUC_UNUSED)
{
	return record_with_gap(IBUDGET_EVENT_MISSED);
}

static struct result thread_hides(char *command G_GNUC_UNUSED)
{
	return record_with_gap(IBUDGET_EVENT_DENIED);
}

static struct result thread_goes_32_bit(char *command G_GNUC_UNUSED)
{
	return record_with_gap(IBUDGET_EVENT_UNSUPPORTED);
}

static struct result count_is_lost(char *command G_GNUC_UNUSED)
{
	return record_with_gap(IBUDGET_EVENT_LOST);
}

static const struct mishap own_mishaps[] = {
	{ program_crashes, 0, "signal SIGSEGV" },
	{ program_aborts, 0, "signal SIGABRT" },
	{ program_exits_with_1, 0, "exit 1" },
	{ program_deadlocks, 0, "deadlock" },
	{ program_hangs, 0, "hang" },
	{ device_is_missing, ERROR_FAILED, "not loaded" },
	{ device_does_not_arm, ERROR_FAILED, "as many threads" },
	{ device_refuses, ERROR_FAILED, "Cannot allocate memory" },
	{ stop_is_late, ERROR_DIVERGED, "past its turn" },
	{ thread_is_missed, ERROR_DIVERGED, "could not be followed" },
	{ thread_hides, ERROR_DIVERGED, "hid itself" },
	{ thread_goes_32_bit, ERROR_DIVERGED, "32-bit" },
	{ count_is_lost, ERROR_DIVERGED, "ran uncounted" },
};

static void fail_in_way(size_t way)
{
	const struct mishap *mishap = way < nr_common_mishaps ?
					      &common_mishaps[way] :
					      &own_mishaps[way - nr_common_mishaps];
	struct result result = mishap->run(*puppet_command);

	assert_contains(result.text, mishap->words);
	assert_int_equal(result.error, mishap->error);
}

static void assert_nothing_is_left(struct census before)
{
	struct census now = census_take();

	assert_int_equal(now.descriptors, before.descriptors);
	assert_false(now.has_child);
	assert_int_equal(simulation.open_handles, 0);
}

/* Of each three runs, one is recorded, one replays that, and one fails. */
static void a_thousand_runs_leak_no_memory_descriptor_or_child(void **state G_GNUC_UNUSED)
{
	size_t nr_ways = nr_common_mishaps + ARRAY_SIZE(own_mishaps);
	struct census start, settled = { 0 }, end;
	GRand *random = g_rand_new_with_seed(1);

	simulate(SOUND);
	fill_symbol_cache(*puppet_command);
	start = census_take();
	/* The trace is the test's own, and must not grow on the way. */
	g_array_set_size(simulation.trace, RUNS);
	for (unsigned int run = 0; run < RUNS; run++) {
		simulate(SOUND);
		moment = g_rand_int(random);
		if (run % 3 == 2)
			fail_in_way(run / 3 % nr_ways);
		else
			assert_ends(run % 3 ? drive_replay(SCHEDULE) : record(run, 3), "exit 0");
		assert_nothing_is_left(start);
		if (run + 1 == SETTLED)
			settled = census_take();
	}
	end = census_take();
	print_message("%zu ways to fail; %zu bytes after run %d, and %zu after run %d\n", nr_ways,
		      settled.bytes, SETTLED, end.bytes, RUNS);
	assert_int_equal(end.bytes, settled.bytes);
	assert_int_equal(end.mapped_files, settled.mapped_files);
	assert_int_equal(__lsan_do_recoverable_leak_check(), 0);
	g_rand_free(random);
}

static void a_refusal_of_any_one_call_ends_the_run_cleanly(void **state G_GNUC_UNUSED)
{
	struct census start = census_take();
	unsigned int calls;

	simulate(SOUND);
	assert_ends(record(1, 3), "exit 0");
	calls = simulation.calls;
	assert_true(calls > 40);
	for (unsigned int call = 1; call <= calls; call++) {
		struct result result;

		simulation.refused_call = call;
		result = record(1, 3);
		assert_contains(result.text, "Cannot allocate memory");
		assert_int_equal(result.error, ERROR_FAILED);
		assert_nothing_is_left(start);
	}
}

int test_leaks(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_thousand_runs_leak_no_memory_descriptor_or_child),
		cmocka_unit_test(a_refusal_of_any_one_call_ends_the_run_cleanly),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
