// SPDX-License-Identifier: GPL-2.0
/*
 * What any program may expect of time, held against random programs that use each kind of clock and
 * timer. The oracle is the program's own readings: it takes no deadline from the tool.
 */
#include <inttypes.h>

#include "harness.h"
#include "machine.h"

#define PROGRAMS scale(40, 1000)
#define STATEMENTS 10
#define HOUR (3600 * SECOND)
/* Enough instructions for a time line. One program in so many has them, since they are slow. */
#define LONG_WORK 1100000
#define RARELY 10

#define ANY(random, array) (array)[g_rand_int_range(random, 0, G_N_ELEMENTS(array))]

static const clockid_t clocks[] = {
	CLOCK_REALTIME,	     CLOCK_MONOTONIC,	    CLOCK_BOOTTIME,	    CLOCK_TAI,
	CLOCK_MONOTONIC_RAW, CLOCK_REALTIME_COARSE, CLOCK_MONOTONIC_COARSE,
};

static const struct timer_kind {
	const char *start, *wait;
	int nr_clocks; /* it works on the first so many; with 0, on that of the thread's timerfd */
} kinds[] = {
	{ "clock_sleep", "", 4 },
	{ "clock_sleep_until", "", 4 },
	{ "futex_for", "assert ETIMEDOUT", 2 },
	{ "futex_until", "assert ETIMEDOUT", 2 },
	{ "poll", "assert 0", 2 },
	{ "ppoll", "assert 0", 2 },
	{ "select", "assert 0", 2 },
	{ "timerfd_set", "timerfd_read", 0 },
	{ "timerfd_set_until", "timerfd_read", 0 },
	/* A process has only one of these, so it comes last, and is for T2. */
	{ "itimer", "await_alarm", 2 },
};

static void add_reading(GString *text, GRand *random)
{
	static const char *const calls[] = { "clock", "clock", "clock", "time_of_day", "seconds" };

	g_string_append_printf(text, "use %d; ", ANY(random, clocks));
	g_string_append_printf(text, "%s\n", ANY(random, calls));
}

static void add_timer(GString *text, const struct timer_kind *kind, clockid_t clock, int64_t length)
{
	g_string_append_printf(text, "use %d; clock; %s %" PRId64 "; %s; clock\n", clock,
			       kind->start, length, kind->wait);
}

static void add_thread(GString *text, GRand *random, int thread, bool works_long)
{
	static const int64_t scales[] = { 50, 50 * MICROSECOND, 5 * MILLISECOND, 2 * SECOND, HOUR };
	clockid_t of_timerfd = clocks[g_rand_int_range(random, 0, 3)];

	g_string_append_printf(text, "T%d: use %d; timerfd\n", thread, of_timerfd);
	for (int i = 0; i < STATEMENTS; i++) {
		const struct timer_kind *kind = &kinds[g_rand_int_range(
			random, 0, (int)G_N_ELEMENTS(kinds) - (thread != 2))];
		double most = (double)ANY(random, scales);
		int64_t length = (int64_t)g_rand_double_range(random, 1, most);
		int laps = works_long && i == STATEMENTS / 2 ? LONG_WORK :
							       g_rand_int_range(random, 1, 60);

		add_timer(text, kind,
			  kind->nr_clocks ? clocks[g_rand_int_range(random, 0, kind->nr_clocks)] :
					    of_timerfd,
			  length);
		g_string_append_printf(text, "repeat %d; L%d_%d: again L%d_%d\n", laps, thread, i,
				       thread, i);
		add_reading(text, random);
	}
	g_string_append(text, "exit\n");
}

static void simulate_timers(uint32_t seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(GString) text = g_string_new(NULL);
	int nr_threads = g_rand_int_range(random, 2, MAX_THREADS + 1);

	for (int thread = 2; thread <= nr_threads; thread++)
		g_string_append_printf(text, "spawn T%d\n", thread);
	for (int thread = 2; thread <= nr_threads; thread++)
		g_string_append_printf(text, "join %d\n", thread);
	g_string_append(text, "clock; quit 0\n");
	for (int thread = 2; thread <= nr_threads; thread++)
		add_thread(text, random, thread, thread == 2 && seed % RARELY == RARELY - 1);
	simulate(text->str);
}

/*
 * One true time must explain the readings of all clocks and threads. It never goes back, and it is
 * never short of a timer that has fired. Nor is it further on than the timers, the readings and
 * the instructions can have taken it.
 */
static void check_readings(void)
{
	int64_t least = 0, waits = 0, readings = 0, promises[MAX_THREADS + 1] = { 0 };
	int64_t latest[MAX_THREADS + 1] = { 0 };

	/* A timer may begin later than the reading in front of it, so each counts in full. */
	for (unsigned int i = 0; i < simulation.program.length; i++) {
		if (simulation.program.at[i].op >= OP_CLOCK_SLEEP)
			waits += simulation.program.at[i].number + MILLISECOND;
	}
	trace_for_each(entry, simulation.trace) {
		if (entry->kind != TRACE_READING)
			continue;
		readings += COST_OF_A_READING;
		assert_true(entry->elapsed + entry->unit > least);
		assert_true(entry->elapsed + entry->unit > entry->promise);
		assert_true(entry->elapsed <= waits + readings + (int64_t)entry->instructions);
		/* With no timer in between, the thread could run all along, so time has not jumped. */
		if (entry->promise == promises[entry->thread] && entry->promise)
			assert_true(entry->elapsed - latest[entry->thread] <=
				    readings + (int64_t)entry->instructions);
		promises[entry->thread] = entry->promise;
		latest[entry->thread] = entry->elapsed + entry->unit;
		least = MAX(least, entry->elapsed);
	}
	assert_true(least);
}

static bool has_line(const char *start)
{
	g_autofree char *text = NULL;

	assert_true(g_file_get_contents(SCHEDULE, &text, NULL, NULL));
	return strstr(text, start);
}

static void no_clock_goes_back_no_timer_is_early_and_all_clocks_agree(void **state G_GNUC_UNUSED)
{
	static const char *const lines[] = { "\ntime ", "\ntimeout T", "\ntimer T", "\nsignal T" };
	static const uint64_t quanta[] = { 1, 5, 40, 100000 };
	unsigned int seen[G_N_ELEMENTS(lines)] = { 0 };

	for (unsigned int seed = 0; seed < PROGRAMS; seed++) {
		g_autofree char *recorded = NULL;

		simulate_timers(seed);
		assert_ends(record(seed, quanta[seed % RARELY == RARELY - 1 ? 3 : seed % 4]),
			    "exit 0");
		check_readings();
		for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
			seen[i] += has_line(lines[i]);
		recorded = trace_text(simulation.trace);
		assert_ends(drive_replay(SCHEDULE), "exit 0");
		assert_trace(recorded);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
		assert_true(seen[i]);
}

static void an_hour_passes_by_each_kind_of_timer(void **state G_GNUC_UNUSED)
{
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		g_autoptr(GString) text = g_string_new("timerfd\n");
		int64_t before = 0, after = 0;

		add_timer(text, &kinds[i], CLOCK_MONOTONIC, HOUR);
		simulate(g_string_append(text, "quit 0")->str);
		assert_ends(record(1, 1000), "exit 0");
		trace_for_each(entry, simulation.trace) {
			if (entry->kind == TRACE_READING) {
				before = after;
				after = entry->elapsed;
			}
		}
		assert_int_equal(after - before, HOUR + COST_OF_A_READING);
	}
}

int test_clocks(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_clock_goes_back_no_timer_is_early_and_all_clocks_agree),
		cmocka_unit_test(an_hour_passes_by_each_kind_of_timer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
