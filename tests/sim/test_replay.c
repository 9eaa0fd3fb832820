// SPDX-License-Identifier: GPL-2.0
/* The recorder and the player. */
#include <stdio.h>

#include "generate.h"
#include "harness.h"

#define PROGRAMS scale(40, 1000)
#define SEEDS 20

#define TWO_COUNTERS(work)                                                                         \
	"spawn count; spawn count; join 2; join 3; load x; assert 2; quit 0\n"                     \
	"count: load x; " work "; store x; exit"

static unsigned int lines_with(const char *part)
{
	FILE *file = fopen(SCHEDULE, "re");
	unsigned int count = 0;
	char line[BUFSIZ];

	assert_non_null(file);
	while (fgets(line, sizeof(line), file))
		count += !!strstr(line, part);
	fclose(file);
	return count;
}

static void a_recording_replays_to_the_same_interleaving(void **state G_GNUC_UNUSED)
{
	static const uint64_t quanta[] = { 1, 3, 20, 1000 };

	for (unsigned int seed = 0; seed < PROGRAMS; seed++) {
		struct result replayed;
		char *recorded;

		simulate_random(seed);
		assert_ends(record(seed, quanta[seed % ARRAY_SIZE(quanta)]), "exit 0");
		recorded = trace_text(simulation.trace);
		replayed = drive_replay(SCHEDULE);
		assert_ends(replayed, "exit 0");
		assert_trace(recorded);
		assert_int_equal(replayed.landmarks, lines_with(" at model"));
		assert_int_equal(replayed.other_registers, 0);
		g_free(recorded);
	}
}

static void the_seed_alone_decides_a_recording(void **state G_GNUC_UNUSED)
{
	GHashTable *seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	simulate_random(1);
	for (unsigned int seed = 0; seed < SEEDS; seed++) {
		char *first;

		assert_ends(record(seed, 10), "exit 0");
		first = trace_text(simulation.trace);
		assert_ends(record(seed, 10), "exit 0");
		assert_trace(first);
		assert_true(g_hash_table_add(seen, first));
	}
	g_hash_table_unref(seen);
}

static void a_line_runs_exactly_as_far_as_it_says(void **state G_GNUC_UNUSED)
{
	simulate(TWO_COUNTERS("add 1"));
	assert_ends(play("run T1 until block\nrun T2 2\nrun T3 until exit\nrun T2 1\n"),
		    "signal SIGABRT");
	assert_trace("T1:4 T2:2 T3:4 T2:2 T1:4");
}

static void a_line_runs_to_the_kth_arrival(void **state G_GNUC_UNUSED)
{
	simulate("spawn other; repeat 9; lap: add 1; again lap; quit 0; other: quit 3");
	assert_ends(play("run T1 until model+0x30 hit 4\nrun T2 until exit\n"), "exit 3");
	assert_trace("T1:9 T2:1");
}

static void a_deadlock_replays_and_names_its_waits(void **state G_GNUC_UNUSED)
{
	simulate("spawn other; lock a; lock b; quit 0; other: lock b; lock a; exit");
	assert_ends(play("run T1 4\nrun T2 until block\nexpect deadlock"), "deadlock\nb\na");
	assert_trace("T1:4 T2:7 T1:4");
}

static void assert_diverges(struct result result, const char *words)
{
	assert_contains(result.text, words);
	assert_int_equal(result.error, ERROR_DIVERGED);
}

static void a_changed_program_diverges(void **state G_GNUC_UNUSED)
{
	for (unsigned int seed = 0; seed < SEEDS; seed++) {
		simulate(TWO_COUNTERS("add 1; add 0"));
		assert_int_equal(record(seed, 3).error, 0);
		simulate(TWO_COUNTERS("add 1"));
		assert_diverges(drive_replay(SCHEDULE), ": expected T");
		simulate(TWO_COUNTERS("add 1; add 0; add 0"));
		assert_diverges(drive_replay(SCHEDULE), ": expected T");
	}
}

static void a_divergence_names_its_line_and_what_happened(void **state G_GNUC_UNUSED)
{
	simulate(TWO_COUNTERS("add 1"));
	assert_diverges(play("run T1 1\nrun T3 1"),
			":4: expected T3 to run 1 instructions, but there is no such thread");
	assert_diverges(play("run T1 1\nrun T2 5"),
			":4: expected T2 to run 5 instructions, but after 4 it has exited");
	assert_diverges(play("run T1 5"),
			":3: expected T1 to run 5 instructions, but after 4 it is blocked");
	assert_diverges(play("run T1 2 at model+0x10"), "but it is at model+0x20");
	assert_diverges(play("run T1 until block\ntimeout T1"),
			":4: expected T1 to be in a sleep or a timed wait");
	assert_diverges(play("expect exit 1"),
			":3: expected exit 1, but the run ended with exit 0");
}

static void a_late_stop_is_a_divergence(void **state G_GNUC_UNUSED)
{
	simulate("add 1; add 1; add 1; add 1; quit 0");
	simulation.late_turn = 1;
	assert_diverges(play("run T1 2"), "T1 ran 1 instructions past its turn");
}

int test_replay(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_recording_replays_to_the_same_interleaving),
		cmocka_unit_test(the_seed_alone_decides_a_recording),
		cmocka_unit_test(a_line_runs_exactly_as_far_as_it_says),
		cmocka_unit_test(a_line_runs_to_the_kth_arrival),
		cmocka_unit_test(a_deadlock_replays_and_names_its_waits),
		cmocka_unit_test(a_changed_program_diverges),
		cmocka_unit_test(a_divergence_names_its_line_and_what_happened),
		cmocka_unit_test(a_late_stop_is_a_divergence),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
