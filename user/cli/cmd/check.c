// SPDX-License-Identifier: GPL-2.0
/* ibudget check: is the bug behind a saved failure still in today's build? */
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "cli/cmd/commands.h"
#include "cli/exit.h"
#include "cli/outputs.h"
#include "cli/report/check.h"
#include "cli/report/report.h"
#include "cli/report/search.h"
#include "cli/search_options.h"

static struct {
	const char *path; /* or NULL for a name that goes by the saved file's */
	uint64_t seed, runs, limit;
	uint64_t time, hang, max_delay, reduce_time;
} settings = { .seed = 1, .runs = 50, .max_delay = UINT64_MAX, .reduce_time = 10 * NS_PER_SECOND };

static void load(struct schedule *saved, const char *path)
{
	GError *error = NULL;
	struct stat file;

	if (!stat(path, &file) && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode))
		quit("'%s' is not a regular file; save the schedule in one", path);
	schedule_load(saved, path, &error);
	quit_if(error);
}

static void demand_variables(const struct schedule *saved, const char *path,
			     const struct target_spec *spec)
{
	static const char *const usual[] = { "PATH", "HOME", "LANG", "LD_LIBRARY_PATH", NULL };
	g_auto(GStrv) given = spec_environment(spec);

	for (char **name = saved->environment.words; name && *name; name++) {
		if (!strchr(*name, '=') && !g_strv_contains(usual, *name) &&
		    !g_environ_getenv(given, *name))
			quit("%s:%u: the failure had a value for %s, which is in its inputs; keep that file beside the schedule, or give --env %s=VALUE",
			     path, saved->environment.line, *name, *name);
	}
}

/* Of the inputs, only the variables are of use: the rest belongs to one order of the threads. */
static void take_command(struct schedule *saved, const char *path, struct target_spec *spec)
{
	g_autofree char *inputs = saved->inputs_file.words ? g_strdup(*saved->inputs_file.words) :
							     schedule_inputs_path(path);
	GError *error = NULL;

	if (!access(inputs, F_OK))
		schedule_open_inputs(saved, path, &error);
	quit_if(error);
	spec->program = spec->program ?: saved->command.words;
	if (!spec->program)
		quit("%s:1: the schedule has no command line; add one, or end this line with -- CMD",
		     path);
	spec->environment = schedule_environment(saved);
	demand_variables(saved, path, spec);
}

static struct search search_for(const struct check *check, struct options *options)
{
	const struct schedule *saved = check->saved;
	struct search search = search_from_options("check", options);

	search.seed = settings.seed;
	search.max_runs = settings.runs;
	search.max_seconds = (double)settings.time / NS_PER_SECOND;
	search.pins_ids = saved->first_pid || saved->version == 1 || !saved->machine.words;
	search.has_limit = settings.limit;
	search.has_hang = settings.hang;
	search.subject.limit = settings.limit ?: search.subject.limit;
	search.subject.patience.idle = settings.hang ?: search.subject.patience.idle;
	search.subject.max_delay = MAX(search.subject.max_delay, check->clues->delay);
	if (settings.max_delay != UINT64_MAX)
		search.subject.max_delay = settings.max_delay;
	return search;
}

static void check_outputs(const struct options *options, const char *path)
{
	g_autofree char *inputs = schedule_inputs_path(path);
	GError *error = NULL;
	struct stat file;

	outputs_check(options, NULL, path);
	if (!settings.path)
		return;
	outputs_check(options, settings.path, path);
	if (schedule_is_stream(settings.path) ||
	    (!stat(inputs, &file) && file_is_at(&file, settings.path)))
		quit("'%s' will not do for a new failure; name another file", settings.path);
	schedule_try_saving(settings.path, &error);
	quit_if(error);
}

static char *stem_of(const char *path)
{
	const char *name = basename(path);
	size_t length = strlen(name);

	if (g_str_has_suffix(name, FINDING_SUFFIX))
		length -= strlen(FINDING_SUFFIX);
	return g_strdup_printf("%.*s-again", (int)length, name);
}

static int judge(struct check *check, const char *path, struct options *options)
{
	g_autofree char *stem = stem_of(path);
	struct search search = search_for(check, options);
	struct verdict verdict = { .search = &search,
				   .path = settings.path,
				   .stem = stem,
				   .reduce_time = settings.reduce_time };
	GError *error = NULL;
	int status = ERROR_FAILED;

	check_outputs(options, path);
	verdict_check_machine(&search, &tool_signals, &error);
	quit_if(error);
	report_open(options);
	check->verdict = &verdict;
	check_reach(check, &tool_signals, &error);
	search_report_output(&verdict);
	if (!error)
		status = check_report(check, path, options->json);
	check_free(check);
	verdict_free(&verdict);
	check->verdict = NULL;
	quit_if(error);
	return status;
}

static int run(struct options *options)
{
	struct schedule saved __cleanup(schedule_free) = schedule_new();
	const char *path = options_take_schedule(&check_command, options);
	g_autofree struct clues *clues = g_new0(struct clues, 1);
	g_autoptr(GArray) route = NULL;
	struct check check = { .saved = &saved, .clues = clues };
	GError *error = NULL;
	int status;

	load(&saved, path);
	route = route_of(&saved);
	clues_load(clues, path, route, &error);
	quit_if(error);
	take_command(&saved, path, &options->spec);
	check.route = route;
	status = judge(&check, path, options);
	g_strfreev(options->spec.environment);
	return status;
}

static const struct option_spec check_options[] = {
	{ "schedule", 0, "NEW", "where to save a failure (default FILE-again.sched)", option_string,
	  &settings.path },
	{ "runs", 0, "N", "at the end, search the whole program for N runs (default 50)",
	  option_positive, &settings.runs },
	{ "seed", 0, "S", "of that search (default 1)", option_count, &settings.seed },
	{ "time", 0, "T", "start no further run after 90s, 5m or 2h", option_duration,
	  &settings.time },
	{ "reduce-time", 0, "T", "reduce a failure for at most T (default 10s)",
	  option_duration_or_zero, &settings.reduce_time },
	{ "limit", 0, "N", "a run of more than N instructions is a failure", option_positive,
	  &settings.limit },
	{ "hang", 0, "T", "a run in which no thread can run for T hangs (default 5s or more)",
	  option_duration, &settings.hang },
	{ "max-delay", 0, "T", "threads may wait for T in all (default 500ms, or as in FILE)",
	  option_duration_or_zero, &settings.max_delay },
	{ 0 },
};

const struct command check_command = {
	.name = "check",
	.usage = "check FILE [-- CMD...]",
	.summary = "Test whether the bug behind the saved failure FILE is in today's build.",
	.examples = "  ibudget check bug.sched\n"
		    "  ibudget check --json tests/bug.sched -- build/app\n",
	.options = check_options,
	.takes_clock = true,
	.run = run,
};
