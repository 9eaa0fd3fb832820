// SPDX-License-Identifier: GPL-2.0
/* What one clock has recorded, each other finds again. */
#include "generate.h"
#include "harness.h"

#define PROGRAMS scale(30, 1000)
#define TWO_THREADS "spawn one; spawn two; join 2; join 3; quit 0\n"

static const enum clock_kind clocks[] = { BY_BRANCHES, BY_NOTHING, BY_INSTRUCTIONS };

static bool has_words(const char *words)
{
	g_autofree char *text = NULL;

	assert_true(g_file_get_contents(SCHEDULE, &text, NULL, NULL));
	return strstr(text, words);
}

/* Returns how often the module has passed a turn on. */
static unsigned int assert_replays_by_each_clock(void)
{
	g_autofree char *recorded = trace_text(simulation.trace);
	unsigned int passes = 0;

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		struct result replayed;

		drive_clock = clocks[i];
		replayed = drive_replay(SCHEDULE);
		assert_ends(replayed, "exit 0");
		assert_trace(recorded);
		assert_int_equal(replayed.other_registers, 0);
		passes += simulation.passes;
	}
	return passes;
}

static void a_recording_replays_by_each_clock(void **state G_GNUC_UNUSED)
{
	static const char *const forms[] = { " branches at ", " calls at ", " calls exited",
					     " call\n", " blocked\n" };
	static const uint64_t quanta[] = { 3, 40, 200, 5000, 0 };
	unsigned int seen[ARRAY_SIZE(forms)] = { 0 }, passes = 0;

	for (unsigned int seed = 0; seed < PROGRAMS; seed++) {
		simulate_random(seed);
		drive_clock = clocks[seed % ARRAY_SIZE(clocks)];
		assert_ends(record(seed % 2 ? seed : NO_SEED, quanta[seed % ARRAY_SIZE(quanta)]),
			    "exit 0");
		for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
			seen[i] += drive_clock != BY_INSTRUCTIONS && has_words(forms[i]);
		passes += assert_replays_by_each_clock();
	}
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		assert_true(seen[i]);
	assert_true(passes);
}

static int64_t last_note(void)
{
	int64_t value = 0;

	trace_for_each(entry, simulation.trace)
		value = entry->kind == TRACE_NOTE ? entry->value : value;
	return value;
}

static int64_t instructions_run(void)
{
	int64_t count = 0;

	trace_for_each(entry, simulation.trace)
		count += entry->kind == TRACE_RUN ? entry->value : 0;
	return count;
}

/* The spinner comes first, since the other sleeps. The count of its laps is noted. */
static void assert_spin_replays(enum clock_kind clock, const char *spinner, const char *other)
{
	g_autofree char *text =
		g_strconcat(TWO_THREADS "one: ", spinner, "\ntwo: sleep 5000000; ", other, NULL);
	int64_t laps, instructions;

	simulate(text);
	drive_clock = clock;
	assert_ends(record(NO_SEED, 0), "exit 0");
	assert_true(has_words(" with "));
	laps = last_note();
	instructions = instructions_run();
	assert_true(laps > 2000);
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		drive_clock = clocks[i];
		assert_ends(drive_replay(SCHEDULE), "exit 0");
		assert_int_equal(last_note(), laps);
		/* It has leapt over most of them. */
		assert_true(instructions_run() < instructions / 2);
	}
}

static void a_spin_that_counts_its_laps_replays_with_as_many(void **state G_GNUC_UNUSED)
{
	assert_spin_replays(BY_NOTHING,
			    "load n; add 1; store n; load f; if 0 one; load n; note; exit",
			    "set 1; store f; exit");
}

static void a_loop_with_no_branch_gives_way(void **state G_GNUC_UNUSED)
{
	assert_spin_replays(BY_BRANCHES, "load n; add 1; store n; jump one",
			    "load n; note; quit 0");
	assert_spin_replays(BY_NOTHING, "load n; add 1; store n; jump one", "load n; note; quit 0");
}

/* A replay may find it in an earlier lap, so only what the program can see is compared. */
static void a_still_spin_is_found_behind_its_earlier_passes(void **state G_GNUC_UNUSED)
{
	simulate(TWO_THREADS
		 "one: set 3; store f\n"
		 "spin: set 0; load f; if 0 spin; note; add -1; store f; if 8 done; jump spin\n"
		 "done: exit\n"
		 "two: sleep 5000000; set 9; note; store f; exit");
	drive_clock = BY_NOTHING;
	assert_ends(record(1, 0), "exit 0");
	assert_true(has_words(" with "));
	assert_threads(TRACE_NOTE, "2 2 2 3 2");
	assert_ends(drive_replay(SCHEDULE), "exit 0");
	assert_threads(TRACE_NOTE, "2 2 2 3 2");
}

static void work_is_not_taken_for_a_spin(void **state G_GNUC_UNUSED)
{
	simulate(TWO_THREADS
		 "one: two: repeat 100000; lap: load n; add 1; store n; again lap; exit");
	drive_clock = BY_NOTHING;
	assert_ends(record(NO_SEED, 0), "exit 0");
	assert_false(has_words(" with "));
	assert_replays_by_each_clock();
}

int test_positions(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_recording_replays_by_each_clock),
		cmocka_unit_test(a_spin_that_counts_its_laps_replays_with_as_many),
		cmocka_unit_test(a_loop_with_no_branch_gives_way),
		cmocka_unit_test(a_still_spin_is_found_behind_its_earlier_passes),
		cmocka_unit_test(work_is_not_taken_for_a_spin),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
