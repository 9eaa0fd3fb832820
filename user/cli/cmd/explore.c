// SPDX-License-Identifier: GPL-2.0
/* ibudget explore: search for a schedule under which a program fails. */
#include <errno.h>
#include <unistd.h>

#include "base/number.h"
#include "cli/cmd/commands.h"
#include "cli/exit.h"
#include "cli/outputs.h"
#include "cli/report/report.h"
#include "cli/report/search.h"

#define DEFAULT_RUNS 1000
#define PLAIN_LIMIT 100000000000ULL
#define PLAIN_HANG (60 * NS_PER_SECOND)
#define MAX_JOBS 256

static struct {
	const char *path; /* or NULL for a name of the program's */
	struct location from;
	enum method method;
	uint64_t seed, runs, limit, jobs;
	uint64_t time, hang, max_delay, reduce_time;
	bool only_find, real_ids;
} settings = {
	.seed = 1, .jobs = 1, .max_delay = 500 * NS_PER_MS, .reduce_time = 30 * NS_PER_SECOND
};

static char *stem_of(const char *path)
{
	size_t length = strlen(path), suffix = strlen(FINDING_SUFFIX);

	if (length > suffix && !strcmp(path + length - suffix, FINDING_SUFFIX))
		length -= suffix;
	return g_strndup(path, length);
}

/* Before the search is spent on it. */
static void check_path(const char *path, const struct options *options)
{
	GError *error = NULL;

	if (!path && access(".", W_OK))
		quit("cannot write a schedule to this directory: %s; choose a file with --schedule",
		     strerror(errno));
	if (!path)
		return;
	outputs_check(options, path, NULL);
	schedule_try_saving(path, &error);
	quit_if(error);
	if (schedule_is_stream(path))
		quit("the schedule is replaced as it shrinks, so '%s' will not do; name a file",
		     path);
}

static int explore(const struct options *options)
{
	g_autofree char *stem = settings.path ? stem_of(settings.path) :
						g_strdup(basename(options->spec.program[0]));
	struct search search = {
		.subject = { .spec = &options->spec,
			     .from = settings.from.text,
			     .limit = settings.limit ?: PLAIN_LIMIT,
			     .max_delay = settings.max_delay,
			     .patience.idle = settings.hang ?: PLAIN_HANG },
		.method = settings.method,
		.seed = settings.seed,
		.max_runs = settings.runs ?: (settings.time ? UINT64_MAX : DEFAULT_RUNS),
		.max_seconds = (double)settings.time / NS_PER_SECOND,
		.jobs = settings.jobs,
		.pins_ids = !settings.real_ids,
		.has_limit = settings.limit,
		.has_hang = settings.hang,
	};
	struct verdict verdict = { &search, settings.path, stem, settings.reduce_time,
				   .only_find = settings.only_find };
	GError *error = NULL;
	int status = ERROR_FAILED;

	verdict_check_machine(&search, &tool_signals, &error);
	quit_if(error);
	report_open(options);
	verdict_reach(&verdict, &tool_signals, &error);
	search_report_output(&verdict);
	if (!error)
		status = search_report(&verdict, options->json);
	verdict_free(&verdict);
	quit_if(error);
	return status;
}

static int run(struct options *options)
{
	if (!options->spec.program || options->spec.tid)
		quit("explore starts its program many times; end the line with -- CMD, with no -p");
	if (options->spec.no_pin)
		quit("a search needs the same addresses each time; drop --no-pin");
	if (options->strict)
		quit("a search reports no count that could be inexact; drop --strict");
	if (settings.jobs > MAX_JOBS)
		quit("%s jobs are too many; give at most %d", GROUPED(settings.jobs), MAX_JOBS);

	if (!settings.only_find)
		check_path(settings.path, options);
	options->spec.clean_env = true;
	return explore(options);
}

static const char *parse_method(const char *value, void *field)
{
	static const char *const names[] = { "mixed", "uniform", NULL };

	if (!option_choice(value, names, field))
		return "is not a strategy; choose mixed or uniform";
	return NULL;
}

static const struct option_spec explore_options[] = {
	{ "seed", 0, "S", "each seed is a search of its own (default 1)", option_count,
	  &settings.seed },
	{ "runs", 0, "N", "give up after N runs (default 1,000, unless --time is given)",
	  option_positive, &settings.runs },
	{ "time", 0, "T", "start no further run after 90s, 5m or 2h", option_duration,
	  &settings.time },
	{ "jobs", 'j', "JOBS", "runs at once; the result is the same", option_positive,
	  &settings.jobs },
	{ "schedule", 0, "FILE", "where to save the failure (default PROGRAM.sched)", option_string,
	  &settings.path },
	{ "from", 0, "LOC", "run at full speed, with no preemption, up to LOC", option_location,
	  &settings.from },
	{ "limit", 0, "N", "a run of more than N instructions is a failure", option_positive,
	  &settings.limit },
	{ "hang", 0, "T", "a run in which no thread can run for T hangs (default 5s or more)",
	  option_duration, &settings.hang },
	{ "max-delay", 0, "T", "threads may be kept waiting for T in all (default 500ms)",
	  option_duration_or_zero, &settings.max_delay },
	{ "reduce-time", 0, "T", "reduce a failure for at most T (default 30s)",
	  option_duration_or_zero, &settings.reduce_time },
	{ "real-ids", 0, NULL, "give the program real process ids, in no namespace", option_flag,
	  &settings.real_ids },
	{ "only-find", 0, NULL, "do not reduce, save or explain the failure", option_flag,
	  &settings.only_find },
	{ "strategy", 0, "NAME", "mixed (default), or uniform to compare with", parse_method,
	  &settings.method },
	{ 0 },
};

const struct command explore_command = {
	.name = "explore",
	.usage = "explore [--seed S] [--runs N] [--time T] [-j JOBS] [--schedule FILE] -- CMD...",
	.summary = "Search for a schedule under which a program fails, and save the smallest.",
	.examples = "  ibudget explore --schedule bug.sched -- ./bank\n"
		    "  ibudget explore --time 10m -j 8 --from serve -- ./server --self-test\n",
	.options = explore_options,
	.takes_clock = true,
	.run = run,
};
