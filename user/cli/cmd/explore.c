// SPDX-License-Identifier: GPL-2.0
/* ibudget explore: search for a schedule under which a program fails. */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "cli/cmd/commands.h"
#include "cli/exit.h"
#include "cli/outputs.h"
#include "cli/report/report.h"
#include "cli/report/search.h"
#include "cli/search_options.h"

#define RUNS_TO_EXHAUST 100000

static struct {
	const char *path; /* or NULL for a name of the program's */
	uint64_t reduce_time;
	bool only_find;
	struct bounds bounds;
	struct optional_count exhaustive;
} settings = { .reduce_time = 30 * NS_PER_SECOND };

static const char *parse_function(const char *value, void *field)
{
	struct bounds *bounds = field;
	struct location *function = &bounds->functions[bounds->nr_functions];
	const char *problem;

	if (bounds->nr_functions == MAX_FUNCTIONS)
		return "is one function too many; name a caller of several instead";
	problem = location_parse(value, function);
	if (!problem && function->kind == LOCATION_LINE)
		return "is a line; name the function that it is in";
	bounds->nr_functions++;
	return problem;
}

static bool is_signal_called(const char *text, int number)
{
	g_autofree char *digits = g_strdup_printf("%d", number);
	g_autofree char *name = signal_name(number);

	return !strcmp(text, digits) || !strcasecmp(text, name) ||
	       (sigabbrev_np(number) && !strcasecmp(text, sigabbrev_np(number)));
}

static const char *parse_signal(const char *value, void *field)
{
	int number = 1;

	while (number < NSIG && !is_signal_called(value, number))
		number++;
	if (number == NSIG)
		return "is not a signal; see kill -l";
	if (number == SIGKILL || number == SIGSTOP)
		return "can have no handler; choose a signal that the program catches";
	*(uint64_t *)field |= SIGNAL_BIT(number);
	return NULL;
}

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

static int run(struct options *options)
{
	struct search search = search_from_options("explore", options);
	g_autofree char *stem = settings.path ? stem_of(settings.path) :
						g_strdup(basename(options->spec.program[0]));
	struct verdict verdict = { &search,
				   settings.path,
				   stem,
				   settings.reduce_time,
				   settings.only_find,
				   settings.bounds,
				   .exhaustion = { settings.exhaustive.is_given,
						   .bound = settings.exhaustive.value } };
	GError *error = NULL;
	int status = ERROR_FAILED;

	if (settings.exhaustive.is_given && !search_options_have_an_end())
		search.max_runs = RUNS_TO_EXHAUST;
	if (!settings.only_find)
		check_path(settings.path, options);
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

static const struct option_spec explore_options[] = {
	{ "schedule", 0, "FILE", "where to save the failure (default PROGRAM.sched)", option_string,
	  &settings.path },
	{ "reduce-time", 0, "T", "reduce a failure for at most T (default 30s)",
	  option_duration_or_zero, &settings.reduce_time },
	{ "only-find", 0, NULL, "do not reduce, save or explain the failure", option_flag,
	  &settings.only_find },
	{ "in", 0, "FUNCTION", "preempt only there and in what it calls; may be repeated",
	  parse_function, &settings.bounds },
	{ "exhaustive", 0, "K", "try every schedule of up to K preemptions", option_optional,
	  &settings.exhaustive },
	{ "signal", 0, "NAME", "send that signal too, at any instruction; may be repeated",
	  parse_signal, &settings.bounds.signals },
	{ 0 },
};

const struct command explore_command = {
	.name = "explore",
	.usage = "explore [--seed S] [--runs N] [--time T] [-j JOBS] [--schedule FILE] -- CMD...",
	.summary = "Search for a schedule under which a program fails, and save the smallest.",
	.examples = "  ibudget explore --schedule bug.sched -- ./bank\n"
		    "  ibudget explore --time 10m -j 8 --from serve -- ./server --self-test\n"
		    "  ibudget explore --in transfer --exhaustive 1 -- ./bank\n",
	.options = explore_options,
	.shared_options = search_options,
	.takes_clock = true,
	.run = run,
};
