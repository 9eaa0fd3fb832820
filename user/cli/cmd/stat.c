// SPDX-License-Identifier: GPL-2.0
/* ibudget stat: how many instructions a program runs, by thread and by CPU. */
#include <stdio.h>

#include "base/json.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/cmd/commands.h"
#include "cli/exit.h"
#include "cli/report/report.h"
#include "count/series.h"

#define MAX_RUNS 10000
#define COUNT_WIDTH 20

static struct {
	bool per_thread;
	bool per_cpu;
	uint64_t runs;
	bool verifies;
} settings = { .runs = 1 };

struct attempt {
	const struct options *options;
	GError *error;
	struct series series;
};

/* With no @thread, the sum over all of them. */
static uint64_t cpu_count(const struct tally *tally, const struct tally_thread *thread,
			  unsigned int cpu)
{
	uint64_t total = 0;

	if (thread)
		return thread->cpus[cpu];
	array_for_each(const struct tally_thread, each, tally->threads)
		total += each->cpus[cpu];
	return total;
}

static json_t *json_cpus(const struct tally *tally, const struct tally_thread *thread)
{
	json_t *cpus = tally->nr_cpus ? json_object() : NULL;

	for (unsigned int cpu = 0; cpu < tally->nr_cpus; cpu++) {
		uint64_t count = cpu_count(tally, thread, cpu);
		char key[sizeof("4294967295")];

		snprintf(key, sizeof(key), "%u", cpu);
		if (count)
			json_object_set_new(cpus, key, json_count(count));
	}
	return cpus;
}

static json_t *json_of_thread(const struct tally *tally, const struct tally_thread *thread)
{
	return JSON_FIELDS(
		{ "name", json_thread(thread->number) }, { "tid", json_integer(thread->tid) },
		{ "pid", json_integer(thread->pid) }, { "command", json_text(thread->name) },
		{ "instructions", json_count(thread->instructions) },
		{ "kernel", json_count_if(tally->has_kernel, thread->kernel) },
		{ "running", json_boolean(thread->running) }, { "cpus", json_cpus(tally, thread) });
}

static json_t *json_threads(const struct tally *tally)
{
	json_t *threads = json_array();

	array_for_each(const struct tally_thread, thread, tally->threads) {
		if (thread->tid)
			json_array_append_new(threads, json_of_thread(tally, thread));
	}
	return threads;
}

static json_t *json_totals(const struct series *series)
{
	json_t *totals = json_array();

	array_for_each(const uint64_t, total, series->totals)
		json_array_append_new(totals, json_count(*total));
	return totals;
}

static void report_as_json(const struct series *series, enum grade grade,
			   const struct options *options)
{
	const struct tally *tally = &series->first;

	report_json(JSON_FIELDS(
		{ "instructions", json_count(tally->instructions) },
		{ "kernel", json_count_if(tally->has_kernel, tally->kernel) },
		{ "exact", json_boolean(series->exact) },
		{ "grade", json_string(grade_names[grade]) },
		{ "error", json_count_if(series->bounded, series->error) },
		{ "threads", json_threads(tally) }, { "cpus", json_cpus(tally, NULL) },
		{ "runs", json_totals(series) },
		{ "identical", json_boolean(!series->differing_thread) },
		{ "likely_cause", json_text(series_likely_cause(series, &options->spec)) }));
}

static void report_threads(const struct tally *tally)
{
	int kernel_width = tally->has_kernel ? COUNT_WIDTH : 0;

	report_plain("%-6s %7s%*s%*s  %s", "thread", "tid", COUNT_WIDTH, "user", kernel_width,
		     tally->has_kernel ? "kernel" : "", "command");
	array_for_each(const struct tally_thread, thread, tally->threads) {
		if (thread->tid)
			report_plain("T%-5u %7d%*s%*s  %s", thread->number, thread->tid,
				     COUNT_WIDTH, GROUPED(thread->instructions), kernel_width,
				     tally->has_kernel ? GROUPED(thread->kernel) : "",
				     thread->name);
	}
}

static void report_cpus(const struct tally *tally)
{
	report_plain("%-14s%*s", "cpu", COUNT_WIDTH, "user");
	for (unsigned int cpu = 0; cpu < tally->nr_cpus; cpu++) {
		uint64_t count = cpu_count(tally, NULL, cpu);

		if (count)
			report_plain("%-14u%*s", cpu, COUNT_WIDTH, GROUPED(count));
	}
}

static void report_as_text(const struct series *series, enum grade grade,
			   const struct options *options)
{
	const struct tally *tally = &series->first;
	unsigned int threads = 0;

	array_for_each(const struct tally_thread, thread, tally->threads)
		threads += !!thread->tid;
	if (settings.per_thread)
		report_threads(tally);
	if (settings.per_cpu)
		report_cpus(tally);
	report_line("%s user instruction%s in %u thread%s%s", GROUPED(tally->instructions),
		    PLURAL(tally->instructions), threads, PLURAL(threads),
		    series->exact ? "" : " (not exact)");
	if (settings.verifies)
		report_line("the count is %s", grade_names[grade]);
	if (tally->has_kernel)
		report_line("%s kernel instructions, with the module's own",
			    GROUPED(tally->kernel));
	if (series->totals->len > 1 && !series->differing_thread)
		report_line("identical in all %u runs", series->totals->len);
	if (!series->differing_thread)
		return;
	report_line("the %u runs differ, first in T%u: totals from %s to %s, a spread of %s",
		    series->totals->len, series->differing_thread, GROUPED(series->least),
		    GROUPED(series->most), GROUPED(series->most - series->least));
	report_line("likely cause: %s", series_likely_cause(series, &options->spec));
}

static void make_attempt(void *context, struct ledger *ledger)
{
	struct attempt *attempt = context;

	exit_guard(&attempt->series.census.target);
	series_run(&attempt->series, &attempt->options->spec, &tool_signals, settings.per_cpu,
		   settings.runs, ledger, &attempt->error);
	exit_guard(NULL);
}

static void discard_attempt(void *context)
{
	series_free(&((struct attempt *)context)->series);
}

static int run(struct options *options)
{
	struct attempt attempt = { .options = options };
	struct runs_to_verify runs = { make_attempt, discard_attempt, &attempt,
				       .error = &attempt.error };
	struct series *series = &attempt.series;
	enum verification verification;
	enum grade grade;

	if (!settings.runs || settings.runs > MAX_RUNS)
		quit("%s runs are out of range; choose from 1 to %s", GROUPED(settings.runs),
		     GROUPED(MAX_RUNS));
	if (settings.runs > 1 && options->spec.tid)
		quit("a running process cannot be repeated; drop -r, or launch it with -- CMD");
	if (settings.runs > 1 && settings.verifies)
		quit("--verify repeats the program itself; drop -r");
	report_open(options);
	options_check_target(options);
	verification = verify(settings.verifies, options, &runs);
	quit_if(attempt.error);
	if (verification == VERIFICATION_FAILED && series->has_used_counter)
		series->exact = series->bounded = false;
	if (series->bounded && !series->has_suspect)
		report_counter_error(series->error, verification);
	grade = verified_grade(verification, grade_of(series->exact, series->has_used_counter));
	exit_at_broken_pipe();
	(options->json ? report_as_json : report_as_text)(series, grade, options);
	series_free(series);
	return options_status(options, series->exact, series->status);
}

static const struct option_spec stat_options[] = {
	{ "per-thread", 0, NULL, "a row for each thread and child", option_flag,
	  &settings.per_thread },
	{ "per-cpu", 0, NULL, "a row for each CPU", option_flag, &settings.per_cpu },
	{ "repeat", 'r', "RUNS", "run several times, and say whether the counts repeat",
	  option_count, &settings.runs },
	{ "verify", 0, NULL, VERIFY_HELP, option_flag, &settings.verifies },
	{ 0 },
};

const struct command stat_command = {
	.name = "stat",
	.usage = "stat [--per-thread] [--per-cpu] [-r RUNS | --verify] (-- CMD... | -p PID)",
	.summary = "Count the user instructions of a program, its threads and its children.",
	.examples = "  ibudget stat -- ./app\n"
		    "  ibudget stat --per-thread --per-cpu -- make -j4\n"
		    "  ibudget stat -r 5 --clean-env -- ./app\n"
		    "  ibudget stat --json -p 4242\n",
	.options = stat_options,
	.can_attach = true,
	.run = run,
};
