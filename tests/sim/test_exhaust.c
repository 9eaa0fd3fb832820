// SPDX-License-Identifier: GPL-2.0
/* --exhaustive and --in, against an enumeration by brute force. */
#include <unistd.h>

#include "base/monotonic.h"
#include "brute.h"
#include "harness.h"
#include "search/output.h"
#include "search/verdict.h"

#define TRACES "traces"
#define TWO_THREADS "spawn one; spawn two; join 2; join 3\n"
#define UPDATE "load x; add 1; store x\n"

struct settings {
	const char *function; /* or NULL */
	int bound; /* or -1 for a search at random */
	uint64_t runs;
	double seconds;
	unsigned int jobs;
	enum clock_kind clock;
	bool saves;
};

struct account {
	bool is_complete, has_failed;
	enum cut cut;
	uint64_t runs, schedules;
	size_t preemptions, timeouts;
	unsigned int confirmations;
	char error[256];
};

static struct account explore(struct settings settings)
{
	struct target_spec spec = { .program = puppet_command,
				    .clock = settings.clock ?: BY_INSTRUCTIONS,
				    .clean_env = true };
	struct search search = {
		.subject = { .spec = &spec,
			     .limit = NS_PER_SECOND,
			     .max_delay = 500 * NS_PER_MS,
			     .patience.idle = 60 * NS_PER_SECOND },
		.seed = 1,
		.max_runs = settings.runs ?: UINT64_MAX,
		.max_seconds = settings.seconds,
		.jobs = settings.jobs ?: 1,
	};
	struct verdict verdict = {
		&search,	 SCHEDULE,
		"run",		 600 * NS_PER_SECOND,
		!settings.saves, .exhaustion = { settings.bound >= 0, .bound = settings.bound }
	};
	g_autoptr(GError) error = NULL;
	struct account account;

	if (settings.function)
		location_parse(settings.function,
			       &verdict.bounds.functions[verdict.bounds.nr_functions++]);
	unlink(TRACES);
	assert_true(verdict_check_machine(&search, &drive_signals, &error));
	simulation.traces = fopen(TRACES, "ae");
	if (!verdict_reach(&verdict, &drive_signals, &error) && search.broken)
		output_copy(search.broken->err, STDERR_FILENO);
	fclose(g_steal_pointer(&simulation.traces));
	assert_string_equal(error ? "" : verdict.problem ?: "", "");
	account = (struct account){ exhaustion_is_complete(&verdict.exhaustion),
				    verdict_is_failure(&verdict),
				    verdict.exhaustion.cut,
				    search.runs,
				    verdict.exhaustion.schedules,
				    verdict.failure.preemptions,
				    verdict.failure.timeouts,
				    .confirmations = verdict.failure.confirmations };
	g_strlcpy(account.error, error ? error->message : "", sizeof(account.error));
	location_free(verdict.bounds.functions);
	verdict_free(&verdict);
	signals_give_back(&drive_signals);
	return account;
}

static GHashTable *new_set(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* What the machine has done in each run of the latest search. */
static GHashTable *traces_seen(void)
{
	GHashTable *traces = new_set();
	g_autofree char *text = NULL;
	char *rest;

	assert_true(g_file_get_contents(TRACES, &text, NULL, NULL));
	for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		g_hash_table_add(traces, g_strdup(line));
	return traces;
}

/* Of each trace, only what each thread has noted. */
static GHashTable *outcomes_of(GHashTable *traces)
{
	GHashTable *outcomes = new_set();

	table_for_each(trace, unused, traces) {
		g_auto(GStrv) words = g_strsplit(trace, " ", -1);
		GString *text = g_string_new(NULL);

		for (int thread = '1'; thread <= '0' + MAX_THREADS; thread++) {
			for (char **word = words; *word; word++) {
				if ((*word)[1] == thread && (*word)[2] == '=')
					g_string_append(text, *word);
			}
		}
		g_hash_table_add(outcomes, g_string_free(text, false));
	}
	return outcomes;
}

static void assert_within(GHashTable *part, GHashTable *whole, const char *complaint)
{
	table_for_each(item, unused, part) {
		if (!g_hash_table_contains(whole, item))
			fail_msg("%s: %s", complaint, (const char *)item);
	}
}

static void add_statement(GString *text, GRand *random, bool may_wait)
{
	int variable = 'x' + !g_rand_int_range(random, 0, 4);
	size_t label = text->len;

	switch (g_rand_int_range(random, 0, may_wait ? 7 : 5)) {
	case 0:
	case 1:
		g_string_append_printf(text, "load %c; add 1; store %c\n", variable, variable);
		break;
	case 2:
		g_string_append_printf(text, "set %d; swap %c; note\n",
				       g_rand_int_range(random, 2, 9), variable);
		break;
	case 3:
		g_string_append_printf(text, "load %c; note; if 0 L%zu; store y; L%zu:\n", variable,
				       label, label);
		break;
	case 4:
		g_string_append_printf(text, "repeat 2; L%zu: swap %c; add 1; again L%zu\n", label,
				       variable, label);
		break;
	case 5:
		g_string_append(text, "lock m; load x; add 2; store x; unlock m\n");
		break;
	default:
		g_string_append(text, "yield\n");
	}
}

/* The threads race in outer, in inner, which that calls, and on their own. @check ends the first. */
static void simulate_small(uint32_t seed, int nr_threads, bool may_wait, const char *check)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(GString) text = g_string_new(NULL);

	for (int thread = 2; thread <= nr_threads; thread++)
		g_string_append_printf(text, "spawn T%d\n", thread);
	for (int thread = 2; thread <= nr_threads; thread++)
		g_string_append_printf(text, "join %d\n", thread);
	g_string_append_printf(text, "load y; note; load x; note; %s; quit 0\n", check);
	for (int thread = 2; thread <= nr_threads; thread++) {
		g_string_append_printf(text, "T%d: set 0\n", thread);
		if (g_rand_boolean(random))
			add_statement(text, random, may_wait);
		g_string_append(text, thread == 2 || g_rand_boolean(random) ? "call outer\n" :
									      "call inner\n");
		if (g_rand_boolean(random))
			add_statement(text, random, may_wait);
		g_string_append(text, "exit\n");
	}
	g_string_append(text, "outer:\n");
	add_statement(text, random, may_wait);
	g_string_append(text, "call inner; return\ninner:\n");
	add_statement(text, random, may_wait);
	g_string_append(text, "return\n");
	simulate(text->str);
}

static unsigned int slot_of(const char *function)
{
	return !function ? ANYWHERE : !strcmp(function, "outer") ? OUTER_SLOT : INNER_SLOT;
}

static struct enumeration enumerate(struct settings settings)
{
	return brute_force(&simulation.program, slot_of(settings.function), settings.bound);
}

static struct account explore_completely(struct settings settings)
{
	struct account account = explore(settings);

	assert_string_equal(account.error, "");
	assert_int_equal(account.cut, CUT_NONE);
	assert_true(account.is_complete);
	return account;
}

static void check_schedules(struct settings settings)
{
	g_autoptr(GHashTable) expected = enumerate(settings).traces;
	struct account account = explore_completely(settings);
	g_autoptr(GHashTable) seen = traces_seen();

	assert_within(expected, seen, "never tried");
	assert_within(seen, expected, "out of bounds");
	assert_int_equal(account.schedules, g_hash_table_size(expected));
	assert_int_equal(account.runs, account.schedules + 1);
	print_message("%u schedules\n", g_hash_table_size(expected));
}

static void check_schedules_by(enum clock_kind clock, uint32_t first_seed, unsigned int count)
{
	for (uint32_t seed = first_seed; seed < first_seed + count; seed++) {
		struct settings settings = { seed % 2 ? "outer" : "inner", seed % 6 ? 1 : 2,
					     .clock = clock };

		simulate_small(seed, seed % 6 == 5 ? 4 : 3, true, "");
		check_schedules(settings);
	}
}

static void a_function_gets_the_very_schedules_of_brute_force(void **state G_GNUC_UNUSED)
{
	check_schedules_by(BY_INSTRUCTIONS, 1, scale(2, 18));
}

static void a_function_gets_them_by_branches(void **state G_GNUC_UNUSED)
{
	check_schedules_by(BY_BRANCHES, 19, scale(1, 12));
}

static void a_function_gets_them_with_no_counter(void **state G_GNUC_UNUSED)
{
	check_schedules_by(BY_NOTHING, 31, scale(1, 12));
}

static void no_preemption_leaves_the_orders_of_the_threads(void **state G_GNUC_UNUSED)
{
	simulate_small(3, 4, true, "");
	check_schedules((struct settings){ NULL, 0, .jobs = 3 });
}

static void the_sites_give_each_outcome_that_any_instruction_does(void **state G_GNUC_UNUSED)
{
	for (uint32_t seed = 1; seed <= scale(1, 12); seed++) {
		struct settings settings = { NULL, seed % 6 ? 1 : 2,
					     .clock = seed % 2 ? BY_INSTRUCTIONS : BY_NOTHING };
		g_autoptr(GHashTable) all = NULL;
		g_autoptr(GHashTable) seen = NULL;
		g_autoptr(GHashTable) expected = NULL;
		g_autoptr(GHashTable) found = NULL;

		simulate_small(seed, 3, false, "");
		all = enumerate(settings).traces;
		assert_true(explore_completely(settings).schedules < g_hash_table_size(all));
		seen = traces_seen();
		assert_within(seen, all, "out of bounds");
		expected = outcomes_of(all);
		found = outcomes_of(seen);
		assert_true(g_hash_table_size(expected) > 1);
		assert_within(expected, found, "never met");
	}
}

static void a_failure_has_the_fewest_preemptions_of_brute_force(void **state G_GNUC_UNUSED)
{
	unsigned int wanted = scale(1, 6), verdicts[3] = { 0 };

	/* Brute force is cheap, and picks as many programs for each verdict: passes, 0 and 1. */
	for (uint32_t seed = 1; verdicts[0] + verdicts[1] + verdicts[2] < 3 * wanted; seed++) {
		g_autofree char *check = g_strdup_printf("if %u bad; quit 0; bad: crash", seed % 5);
		struct settings settings = { seed % 2 ? "outer" : NULL, .bound = 1 };
		struct enumeration expected;
		struct account account;

		simulate_small(seed, 3, settings.function, check);
		expected = enumerate(settings);
		g_hash_table_unref(expected.traces);
		if (verdicts[expected.fewest + 1] == wanted)
			continue;
		verdicts[expected.fewest + 1]++;
		account = explore(settings);
		assert_int_equal(account.has_failed, expected.fewest >= 0);
		assert_int_equal(account.is_complete, expected.fewest < 0);
		assert_true(account.preemptions <= (size_t)MAX(expected.fewest, 0));
	}
}

/* The reader must see the writer's first value, and then its second. */
static void a_bug_of_two_preemptions_passes_with_one(void **state G_GNUC_UNUSED)
{
	struct account account;

	simulate(TWO_THREADS "quit 0; one: call outer; exit; two: set 1; call outer; exit\n"
			     "outer: if 1 reader; set 1; store x; set 2; store x; return\n"
			     "reader: load x; if 1 more; return; more: load x; assert 1; return");
	explore_completely((struct settings){ "outer", .bound = 1 });
	account = explore((struct settings){ "outer", 2, .jobs = 2, .saves = true });
	assert_int_equal(account.preemptions, 2);
	assert_int_equal(account.confirmations, 3);
	assert_false(account.is_complete);
	assert_contains(drive_replay(SCHEDULE).text, "signal SIGABRT");
	assert_int_equal(trace_preemptions(simulation.trace), 2);
}

static void an_early_timeout_counts_as_a_preemption(void **state G_GNUC_UNUSED)
{
	simulate(TWO_THREADS "quit 0; one: set 0; wait f 1000000; load f; assert 1; exit\n"
			     "two: set 1; store f; wake f 1; exit");
	explore_completely((struct settings){ .bound = 0 });
	assert_int_equal(explore((struct settings){ .bound = 1 }).timeouts, 1);
}

static void a_spin_gives_way_and_leaves_the_search_complete(void **state G_GNUC_UNUSED)
{
	simulate(TWO_THREADS "quit 0; one: call outer; exit; two: set 1; store f; exit\n"
			     "outer: load f; if 0 outer; return");
	assert_true(explore_completely((struct settings){ "outer", .bound = 1 }).schedules > 2);
}

static void assert_cut(struct settings settings, enum cut cut)
{
	struct account account = explore(settings);

	assert_string_equal(account.error, "");
	assert_false(account.has_failed || account.is_complete);
	assert_int_equal(account.cut, cut);
}

static void one_run_too_few_is_not_complete(void **state G_GNUC_UNUSED)
{
	struct settings settings = { "outer", .bound = 1 };

	simulate(TWO_THREADS "quit 0; one: two: call outer; exit; outer: load x; return");
	settings.runs = explore_completely(settings).runs;
	explore_completely(settings);
	settings.runs--;
	assert_cut(settings, CUT_RUNS);
	settings.runs = 1;
	assert_cut(settings, CUT_RUNS);
}

static void each_limit_makes_it_incomplete(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) many = g_string_new(TWO_THREADS "quit 0; one: two:\n");

	simulate(TWO_THREADS "quit 0; one: call outer; two: exit\n"
			     "outer: repeat 20000; lap: again lap; return");
	assert_cut((struct settings){ "outer", 1, .runs = 2 }, CUT_STEPS);
	simulate(TWO_THREADS
		 "quit 0; one: repeat 20100; lap: store x; again lap; two: load x; exit");
	assert_cut((struct settings){ NULL, 1, .runs = 2 }, CUT_HITS);
	for (int i = 0; i <= MAX_WATCHED; i++)
		g_string_append_printf(many, "store %c\n", 'a' + i % NR_VARIABLES);
	simulate(g_string_append(many, "exit")->str);
	assert_cut((struct settings){ NULL, 1, .runs = 2 }, CUT_SITES);
	simulate_small(1, 5, true, "");
	assert_cut((struct settings){ "outer", 3, .seconds = 2 }, CUT_TIME);
}

static void a_search_at_random_preempts_only_in_the_function(void **state G_GNUC_UNUSED)
{
	const char *text = TWO_THREADS "load x; assert 2; quit 0\n"
				       "one: two: call outer; call inner; exit\n"
				       "outer: load y; store y; return; inner: " UPDATE "return";
	struct account account;
	g_autoptr(GHashTable) seen = NULL;
	g_autoptr(GHashTable) allowed = NULL;

	simulate(text);
	assert_false(explore((struct settings){ "outer", -1, .runs = scale(30, 300) }).has_failed);
	seen = traces_seen();
	allowed = enumerate((struct settings){ "outer", .bound = 6 }).traces;
	assert_within(seen, allowed, "out of bounds");
	assert_true(g_hash_table_size(seen) > 4);
	account = explore((struct settings){ "inner", -1, .runs = 100, .saves = true });
	assert_int_equal(account.preemptions, 1);
	assert_int_equal(account.confirmations, 3);
}

static void a_function_that_is_absent_or_never_reached_is_an_error(void **state G_GNUC_UNUSED)
{
	simulate(TWO_THREADS "quit 0; one: two: exit");
	assert_contains(explore((struct settings){ "other", .bound = 1 }).error,
			"no function 'other'");
	assert_contains(explore((struct settings){ "outer", .bound = 1 }).error,
			"never came to outer");
	assert_contains(explore((struct settings){ "outer", -1, .runs = 3 }).error,
			"never came to outer in 3 runs");
}

int test_exhaust(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_function_gets_the_very_schedules_of_brute_force),
		cmocka_unit_test(a_function_gets_them_by_branches),
		cmocka_unit_test(a_function_gets_them_with_no_counter),
		cmocka_unit_test(no_preemption_leaves_the_orders_of_the_threads),
		cmocka_unit_test(the_sites_give_each_outcome_that_any_instruction_does),
		cmocka_unit_test(a_failure_has_the_fewest_preemptions_of_brute_force),
		cmocka_unit_test(a_bug_of_two_preemptions_passes_with_one),
		cmocka_unit_test(an_early_timeout_counts_as_a_preemption),
		cmocka_unit_test(a_spin_gives_way_and_leaves_the_search_complete),
		cmocka_unit_test(one_run_too_few_is_not_complete),
		cmocka_unit_test(each_limit_makes_it_incomplete),
		cmocka_unit_test(a_search_at_random_preempts_only_in_the_function),
		cmocka_unit_test(a_function_that_is_absent_or_never_reached_is_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
