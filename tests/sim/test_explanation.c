// SPDX-License-Identifier: GPL-2.0
/* Windows and the sides of a race. Each program is built around the answer. */
#include <unistd.h>

#include "base/json.h"
#include "harness.h"
#include "search/verdict.h"

#define TWO_THREADS "spawn one; spawn two; join 2; join 3\n"

static const enum clock_kind clocks[] = { BY_INSTRUCTIONS, BY_BRANCHES, BY_NOTHING };

/* The one preempted turn of the failure. */
static json_t *explain(const char *text, enum clock_kind clock, uint64_t reduce_time)
{
	struct target_spec spec = { .program = puppet_command, .clock = clock, .clean_env = true };
	struct search search = {
		.subject = { .spec = &spec,
			     .limit = NS_PER_SECOND,
			     .max_delay = 500 * NS_PER_MS,
			     .patience.idle = 60 * NS_PER_SECOND },
		.seed = 1,
		.max_runs = 300,
		.jobs = 1,
	};
	struct verdict verdict = { &search, SCHEDULE, "run", .reduce_time = reduce_time };
	json_t *turn, *preempted = NULL;
	GError *error = NULL;
	size_t i;

	simulate(text);
	assert_true(verdict_check_machine(&search, &drive_signals, &error));
	assert_true(verdict_reach(&verdict, &drive_signals, &error));
	assert_true(verdict_is_failure(&verdict));
	json_array_foreach(verdict.failure.turns, i, turn) {
		if (!preempted && !strcmp(json_text_in(turn, "end"), "preempted"))
			preempted = json_incref(turn);
	}
	if (reduce_time)
		assert_int_equal(verdict.failure.preemptions, 1);
	verdict_free(&verdict);
	signals_give_back(&drive_signals);
	assert_non_null(preempted);
	return preempted;
}

/* @accesses is like "before: own read, during: other write". */
static void check(const char *text, enum clock_kind clock, json_int_t instructions,
		  const char *accesses)
{
	json_auto_t *turn = explain(text, clock, 600 * NS_PER_SECOND);
	const json_t *window = json_object_get(turn, "window"), *access;
	json_int_t tried = json_integer_value(json_object_get(window, "tried"));
	g_autoptr(GString) seen = g_string_new("");
	size_t i;

	assert_int_equal(json_integer_value(json_object_get(window, "instructions")), instructions);
	assert_true(json_is_true(json_object_get(window, "complete")));
	assert_in_range(tried, instructions <= 16 ? instructions : 3, instructions);
	json_array_foreach(json_object_get(turn, "accesses"), i, access) {
		bool is_own = !strcmp(json_text_in(access, "thread"), json_text_in(turn, "thread"));

		g_string_append_printf(seen, "%s%s: %s %s", i ? ", " : "",
				       json_text_in(access, "when"), is_own ? "own" : "other",
				       json_is_true(json_object_get(access, "write")) ? "write" :
											"read");
	}
	assert_string_equal(seen->str, accesses);
}

#define LOST_UPDATE "before: own read, during: other read, during: other write, after: own write"

static void a_window_is_what_lies_between_a_load_and_its_store(void **state G_GNUC_UNUSED)
{
	/* A lap is one instruction. The longest has its start beyond the first anchor. */
	static const unsigned int laps[] = { 1, 700, 5, 13, 14, 60 };

	for (size_t i = 0; i < scale(2, ARRAY_SIZE(laps)); i++) {
		g_autofree char *text = g_strdup_printf(
			TWO_THREADS "load x; assert 2; quit 0\n"
				    "one: two: load x; add 1; repeat %u; a: again a; store x; exit",
			laps[i]);

		for (size_t c = 0; c < ARRAY_SIZE(clocks); c++)
			check(text, clocks[c], laps[i] + 3, LOST_UPDATE);
	}
}

/* With no counter, neither thread's way to the race can be stepped. */
static void a_race_is_explained_far_into_a_turn(void **state G_GNUC_UNUSED)
{
	for (size_t c = 0; c < ARRAY_SIZE(clocks); c++)
		check(TWO_THREADS
		      "load x; assert 2; quit 0\n"
		      "one: two: repeat 60000; a: again a; load x; add 1; store x; exit",
		      clocks[c], 2, LOST_UPDATE);
}

/* The same instructions fail in each lap, and the places between two laps do not. */
static void a_window_in_a_loop_is_that_of_one_lap(void **state G_GNUC_UNUSED)
{
	for (size_t c = 0; c < ARRAY_SIZE(clocks); c++)
		check(TWO_THREADS
		      "load x; assert 40; quit 0\n"
		      "one: two: repeat 20; a: load x; add 0; add 1; store x; again a; exit",
		      clocks[c], 3, LOST_UPDATE);
}

static void with_no_time_to_reduce_nothing_is_measured(void **state G_GNUC_UNUSED)
{
	json_auto_t *turn = explain(TWO_THREADS "load x; assert 2; quit 0\n"
						"one: two: load x; add 1; store x; exit",
				    BY_INSTRUCTIONS, 0);

	assert_null(json_object_get(turn, "window"));
	assert_true(json_array_size(json_object_get(turn, "stack")));
}

int test_explanation(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_window_is_what_lies_between_a_load_and_its_store),
		cmocka_unit_test(a_race_is_explained_far_into_a_turn),
		cmocka_unit_test(a_window_in_a_loop_is_that_of_one_lap),
		cmocka_unit_test(with_no_time_to_reduce_nothing_is_measured),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
