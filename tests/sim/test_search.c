// SPDX-License-Identifier: GPL-2.0
/* The search, the scan for conflicts and the reducer. */
#include <sanitizer/lsan_interface.h>
#include <unistd.h>

#include "base/monotonic.h"
#include "base/random.h"
#include "census.h"
#include "harness.h"
#include "mishaps.h"
#include "plan/contest.h"
#include "search/output.h"
#include "search/verdict.h"

#define SEEDS scale(2, 50)
#define RUNS_TO_FIND 300
#define RUNS_OF_A_TWIN scale(16, 200)

/* Conflicts that do no harm, so that a run which fails has preemptions that it does not need. */
#define NOISE(label) "repeat 3; " label ": load n; store n; again " label "\n"
#define TWO_THREADS "spawn one; spawn two; join 2; join 3\n"

struct bug {
	const char *text;
	const char *ending;
	/* The fewest that it needs. */
	unsigned int preemptions, timeouts;
	const char *twin; /* a correct program that is much like it */
};

/* clang-format off */
#define COUNTERS(update) \
	TWO_THREADS "load x; assert 2; quit 0\n" \
	"one: two: " NOISE("a") update "\n" NOISE("b") "exit"

static const struct bug lost_update = {
	COUNTERS("load x; add 1; store x"),
	"signal SIGABRT",
	.preemptions = 1,
	.twin = COUNTERS("lock m; load x; add 1; store x; unlock m"),
};

/* Each thread takes the last item if there is one. */
#define TAKERS(between) \
	"set 1; store x\n" TWO_THREADS "load x; assert 0; quit 0\n" \
	"one: two: " NOISE("a") "lock m; load x; if 0 done\n" between \
	"load x; add -1; store x; done: unlock m; exit"

static const struct bug atomicity_violation = {
	TAKERS("unlock m; lock m\n"),
	"signal SIGABRT",
	.preemptions = 1,
	.twin = TAKERS(""),
};

#define USER "join 2; quit 0; user: " NOISE("b") "load x; assert 1; exit"

static const struct bug order_violation = {
	"spawn user\n" NOISE("a") "set 1; store x\n" USER,
	"signal SIGABRT",
	.preemptions = 1,
	.twin = "set 1; store x; spawn user\n" NOISE("a") USER,
};

#define STARTERS(first) \
	TWO_THREADS "quit 0\n" \
	"one: " NOISE("a") "set 1; store x; exit\n" \
	"two: " NOISE("b") first "load x; if 1 done; crash; done: exit"

static const struct bug start_order = {
	STARTERS(""),
	"signal SIGSEGV",
	.preemptions = 0,
	.twin = STARTERS("join 2\n"),
};

#define LOCKERS(locks) \
	TWO_THREADS "quit 0\n" \
	"one: " NOISE("c") "lock a; lock b; unlock b; unlock a; exit\n" \
	"two: " NOISE("d") locks "; unlock a; unlock b; exit"

static const struct bug lock_order = {
	LOCKERS("lock b; lock a"),
	"deadlock",
	.preemptions = 1,
	.twin = LOCKERS("lock a; lock b"),
};

/* c is the sequence number of a condition variable, and f the condition. */
#define SIGNALLERS(wait) \
	TWO_THREADS "quit 0\n" \
	"one: " NOISE("a") "load f; if 1 done\n" wait "; done: exit\n" \
	"two: " NOISE("b") "set 1; store f; store c; wake c 1; exit"

static const struct bug lost_wake_up = {
	SIGNALLERS("load c; wait c 0"),
	"deadlock",
	.preemptions = 1,
	.twin = SIGNALLERS("set 0; wait c 0"),
};

#define IMPATIENT(check) \
	TWO_THREADS "quit 0\n" \
	"one: " NOISE("a") "retry: set 0; wait f 1000000\n" check "load f; assert 1; exit\n" \
	"two: " NOISE("b") "set 1; store f; wake f 1; exit"

static const struct bug ignored_timeout = {
	IMPATIENT(""),
	"signal SIGABRT",
	.timeouts = 1,
	.twin = IMPATIENT("if ETIMEDOUT retry\n"),
};

/* The reader must see the writer's first value, and then its second. */
#define READERS(lock, unlock) \
	TWO_THREADS "quit 0\n" \
	"one: " lock "set 1; store x; set 2; store x\n" unlock "exit\n" \
	"two: " lock "load x; if 1 more; jump done; more: load x; assert 1\n" \
	"done: " unlock "exit"

static const struct bug two_preemptions = {
	READERS("", ""),
	"signal SIGABRT",
	.preemptions = 2,
	.twin = READERS("lock m\n", "unlock m\n"),
};

static const char kth_value[] =
	TWO_THREADS "quit 0\n"
	"one: set 0; repeat 40; next: add 1; store x; again next; exit\n"
	"two: load x; if 29 bad; exit; bad: crash";

/* Each of three loads must come between two certain stores, and is made only if the last one has. */
#define THREE_IN_ORDER(end) \
	TWO_THREADS "quit 0\n" \
	"one: " NOISE("a") "set 1; store x; set 2; store x; set 3; store x; set 4; store x; exit\n" \
	"two: " NOISE("b") "load x; if 1 second; exit\n" \
	"second: load x; if 2 third; exit\n" \
	"third: load x; if 3 last; exit; last: " end

/* Only a thread that sees the passing value of x uses y. */
static const char hidden_site[] =
	"jump main; hidden: load y; exit\n"
	"main: " TWO_THREADS "quit 0\n"
	"one: set 1; store x; set 0; store x; store y; exit\n"
	"two: load x; if 1 hidden; exit";

/* clang-format on */

struct settings {
	uint64_t seed, runs;
	enum method method;
	unsigned int jobs;
	bool only_find;
	enum clock_kind clock; /* BY_DEFAULT leaves it as it is */
};

struct findings {
	uint64_t run; /* that failed, or 0 */
	uint64_t runs, instructions;
	size_t preemptions, timeouts;
	unsigned int confirmations;
	uint64_t sites; /* a bit for each of the first instructions */
};

static bool checks_workers;

int __real_worker_work(struct worker *worker, job_fn *job, const void *context);
int __wrap_worker_work(struct worker *worker, job_fn *job, const void *context);

/* A worker ends with _exit(), where the sanitizer does not look for leaks by itself. */
int __wrap_worker_work(struct worker *worker, job_fn *job, const void *context)
{
	int status = __real_worker_work(worker, job, context);

	return checks_workers && __lsan_do_recoverable_leak_check() ? EXIT_FAILURE : status;
}

static struct findings findings_of(const struct verdict *verdict)
{
	const struct search *search = verdict->search;
	const struct finding *failure = &verdict->failure;
	struct findings findings = {
		failure->run,	      search->runs,	 search->instructions,
		failure->preemptions, failure->timeouts, .confirmations = failure->confirmations
	};

	for (unsigned int i = 0; i < 64; i++)
		findings.sites |= (uint64_t) !!race_sites_find(&search->sites, slot_address(i))
				  << i;
	return findings;
}

static struct findings explore(struct settings settings)
{
	struct target_spec spec = { .program = puppet_command,
				    .clock = drive_clock,
				    .clean_env = true };
	struct search search = {
		.subject = { .spec = &spec,
			     .limit = NS_PER_SECOND,
			     .max_delay = 500 * NS_PER_MS,
			     .patience.idle = 60 * NS_PER_SECOND },
		.method = settings.method,
		.seed = settings.seed,
		.max_runs = settings.runs ?: RUNS_TO_FIND,
		.jobs = settings.jobs ?: 1,
	};
	struct verdict verdict = { &search, SCHEDULE, "run", 600 * NS_PER_SECOND,
				   .only_find = settings.only_find };
	struct findings findings;
	GError *error = NULL;

	unlink(SCHEDULE);
	assert_true(verdict_check_machine(&search, &drive_signals, &error));
	if (!verdict_reach(&verdict, &drive_signals, &error) && search.broken)
		output_copy(search.broken->err, STDERR_FILENO);
	assert_string_equal(error ? error->message : verdict.problem ?: "", "");
	assert_int_equal(verdict.nr_stalls, 0);
	findings = findings_of(&verdict);
	verdict_free(&verdict);
	signals_give_back(&drive_signals);
	return findings;
}

/* The machine counts the preemptions and timeouts of the saved schedule for itself. */
static void check_search(const struct bug *bug, struct settings settings)
{
	struct findings findings;
	struct result replayed;

	simulate(bug->text);
	drive_clock = settings.clock ?: drive_clock;
	findings = explore(settings);
	drive_clock = BY_INSTRUCTIONS;
	assert_true(findings.run > 1);
	assert_int_equal(findings.confirmations, 3);
	replayed = drive_replay(SCHEDULE);
	*strchrnul(replayed.text, '\n') = '\0';
	assert_ends(replayed, bug->ending);
	assert_int_equal(trace_preemptions(simulation.trace), bug->preemptions);
	assert_int_equal(trace_count(simulation.trace, TRACE_TIMEOUT), bug->timeouts);
	assert_int_equal(findings.preemptions, bug->preemptions);
	assert_int_equal(findings.timeouts, bug->timeouts);
}

static void check_bug(const struct bug *bug, unsigned int seeds)
{
	struct findings findings;

	for (unsigned int seed = 1; seed <= seeds; seed++)
		check_search(bug, (struct settings){ .seed = seed });
	simulate(bug->twin);
	findings = explore((struct settings){ .seed = 1, .runs = RUNS_OF_A_TWIN });
	assert_int_equal(findings.run, 0);
	assert_int_equal(findings.runs, RUNS_OF_A_TWIN);
	assert_int_equal(access(SCHEDULE, F_OK), -1);
}

static void a_lost_update_is_found_and_reduced(void **state G_GNUC_UNUSED)
{
	check_bug(&lost_update, SEEDS);
}

static void an_atomicity_violation_is_found_and_reduced(void **state G_GNUC_UNUSED)
{
	check_bug(&atomicity_violation, SEEDS);
}

static void an_order_violation_is_found_and_reduced(void **state G_GNUC_UNUSED)
{
	check_bug(&order_violation, SEEDS);
}

static void a_start_order_is_found_and_needs_no_preemption(void **state G_GNUC_UNUSED)
{
	check_bug(&start_order, SEEDS);
}

static void a_lock_order_deadlock_is_found_and_reduced(void **state G_GNUC_UNUSED)
{
	check_bug(&lock_order, SEEDS);
}

static void a_lost_wake_up_is_found_and_reduced(void **state G_GNUC_UNUSED)
{
	check_bug(&lost_wake_up, SEEDS);
}

static void an_ignored_timeout_is_found_and_reduced(void **state G_GNUC_UNUSED)
{
	check_bug(&ignored_timeout, SEEDS);
}

/* The reducer spends all its tries on a failure that it cannot take below two. */
static void a_bug_of_two_preemptions_keeps_both(void **state G_GNUC_UNUSED)
{
	check_bug(&two_preemptions, scale(1, 3));
}

static void the_uniform_strategy_finds_a_bug_with_no_sites(void **state G_GNUC_UNUSED)
{
	check_search(&lost_update, (struct settings){ .seed = 1, .method = METHOD_UNIFORM });
}

static void the_other_clocks_find_and_reduce_the_same_bugs(void **state G_GNUC_UNUSED)
{
	const struct bug *bugs[] = { &lost_update,    &lock_order,	&atomicity_violation,
				     &start_order,    &order_violation, &lost_wake_up,
				     &ignored_timeout };

	for (size_t i = 0; i < scale(2, ARRAY_SIZE(bugs)); i++) {
		check_search(bugs[i], (struct settings){ .seed = 1, .clock = BY_BRANCHES });
		check_search(bugs[i], (struct settings){ .seed = 1, .clock = BY_NOTHING });
	}
}

/* Or else the tests above would say little of the reducer. */
static void a_failure_has_needless_preemptions_when_it_is_found(void **state G_GNUC_UNUSED)
{
	size_t most = 0;

	simulate(lost_update.text);
	for (unsigned int seed = 1; seed <= SEEDS; seed++) {
		struct findings findings =
			explore((struct settings){ .seed = seed, .only_find = true });

		most = MAX(most, findings.preemptions);
	}
	assert_true(most >= 4);
}

static char *saved_schedule(void)
{
	char *text;

	assert_true(g_file_get_contents(SCHEDULE, &text, NULL, NULL));
	return text;
}

static void a_seed_gives_the_same_search_with_any_number_of_jobs(void **state G_GNUC_UNUSED)
{
	struct findings first, second;
	char *saved, *saved_again;

	simulate(lock_order.text);
	first = explore((struct settings){ .seed = 7 });
	saved = saved_schedule();
	second = explore((struct settings){ .seed = 7, .jobs = 3 });
	saved_again = saved_schedule();
	assert_int_equal(first.run, second.run);
	assert_int_equal(first.instructions, second.instructions);
	assert_string_equal(saved, saved_again);
	g_free(saved);
	g_free(saved_again);
}

/* Also past the first runs, each of which waits for the one before. */
static void jobs_change_nothing_of_what_is_learnt(void **state G_GNUC_UNUSED)
{
	struct settings settings = { .seed = 3, .runs = scale(20, 70) };
	struct findings first, second;

	simulate(THREE_IN_ORDER("exit"));
	first = explore(settings);
	settings.jobs = 4;
	second = explore(settings);
	assert_int_equal(second.runs, settings.runs);
	assert_int_equal(first.instructions, second.instructions);
}

static void check_found_within(const char *text, uint64_t runs)
{
	simulate(text);
	for (unsigned int seed = 1; seed <= scale(1, 20); seed++) {
		struct settings settings = { seed, runs, .only_find = true };

		assert_in_range(explore(settings).run, 2, runs);
	}
}

static void the_kth_of_many_values_is_seen(void **state G_GNUC_UNUSED)
{
	check_found_within(kth_value, 100);
}

static void three_accesses_are_put_in_one_order(void **state G_GNUC_UNUSED)
{
	check_found_within(THREE_IN_ORDER("crash"), 100);
}

static void a_site_that_only_a_race_leads_to_is_learnt(void **state G_GNUC_UNUSED)
{
	simulate(hidden_site);
	assert_false(explore((struct settings){ .runs = 1 }).sites & 1 << 1);
	assert_true(explore((struct settings){ .runs = 4 }).sites & 1 << 1);
}

/* T1 is at the first post, and T2 at the second. Returns how many accesses T1 makes before T2's one. */
static unsigned int accesses_before(const struct stage *stage, uint64_t seed)
{
	struct contest *contest = contest_begin(&plan_uniform, stage, NULL, seed);
	unsigned int made = 0;

	contest_arrive(contest, 2, 1, 1);
	for (; made < stage->visits[1][0]; made++) {
		contest_arrive(contest, 1, 0, made + 1);
		if (contest_thread(contest, 2)->priority > contest_thread(contest, 1)->priority)
			break;
	}
	contest_free(contest);
	return made;
}

/* There are 10 orders. 4 standard deviations of each one's count are 120. */
static void each_order_at_one_word_is_equally_likely(void **state G_GNUC_UNUSED)
{
	static const struct stage stage = { .count = 2,
					    .posts = { { .words = 1 }, { .words = 1 } },
					    .weights = { 1, 1 },
					    .visits = { [1] = { 9, 0 }, [2] = { 0, 1 } } };
	unsigned int counts[10] = { 0 };

	for (uint64_t seed = 0; seed < 10000; seed++)
		counts[accesses_before(&stage, random_mix(seed))]++;
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		assert_in_range(counts[i], 880, 1120);
}

static void the_sites_are_the_accesses_that_conflict(void **state G_GNUC_UNUSED)
{
	/* Creating and joining order those to i and o, only T2 has p, and r is only read. */
	simulate("store i; spawn one; spawn two; join 2; join 3; load o; quit 0\n"
		 "one: load i; store p; load r; store x; exit\n"
		 "two: load r; load x; store o; exit");
	assert_int_equal(explore((struct settings){ .runs = 2 }).sites, 1 << 12 | 1 << 15);
}

static void a_search_and_its_workers_leave_nothing_behind(void **state G_GNUC_UNUSED)
{
	struct census before, after;

	simulate(start_order.text);
	fill_symbol_cache(*puppet_command);
	before = census_take();
	checks_workers = true;
	check_search(&start_order, (struct settings){ .seed = 1 });
	checks_workers = false;
	after = census_take();
	assert_int_equal(after.descriptors, before.descriptors);
	assert_int_equal(after.mapped_files, before.mapped_files);
	assert_false(after.has_child);
}

int test_search(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_lost_update_is_found_and_reduced),
		cmocka_unit_test(an_atomicity_violation_is_found_and_reduced),
		cmocka_unit_test(an_order_violation_is_found_and_reduced),
		cmocka_unit_test(a_start_order_is_found_and_needs_no_preemption),
		cmocka_unit_test(a_lock_order_deadlock_is_found_and_reduced),
		cmocka_unit_test(a_lost_wake_up_is_found_and_reduced),
		cmocka_unit_test(an_ignored_timeout_is_found_and_reduced),
		cmocka_unit_test(a_bug_of_two_preemptions_keeps_both),
		cmocka_unit_test(the_uniform_strategy_finds_a_bug_with_no_sites),
		cmocka_unit_test(the_other_clocks_find_and_reduce_the_same_bugs),
		cmocka_unit_test(a_failure_has_needless_preemptions_when_it_is_found),
		cmocka_unit_test(a_seed_gives_the_same_search_with_any_number_of_jobs),
		cmocka_unit_test(jobs_change_nothing_of_what_is_learnt),
		cmocka_unit_test(the_kth_of_many_values_is_seen),
		cmocka_unit_test(three_accesses_are_put_in_one_order),
		cmocka_unit_test(a_site_that_only_a_race_leads_to_is_learnt),
		cmocka_unit_test(each_order_at_one_word_is_equally_likely),
		cmocka_unit_test(the_sites_are_the_accesses_that_conflict),
		cmocka_unit_test(a_search_and_its_workers_leave_nothing_behind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
