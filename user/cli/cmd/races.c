// SPDX-License-Identifier: GPL-2.0
/* ibudget races: find conflicting accesses that nothing orders. */
#include <errno.h>
#include <unistd.h>

#include "cli/cmd/commands.h"
#include "cli/exit.h"
#include "cli/report/races.h"
#include "cli/report/report.h"
#include "cli/search_options.h"
#include "search/verdict.h"

static const char *directory;

/* Before the search is spent on it. */
static void check_directory(void)
{
	g_autofree char *inside = g_build_filename(directory ?: ".", ".", NULL);

	if (directory && !*directory)
		quit("--directory is empty; name one that exists");
	if (access(inside, W_OK | X_OK))
		quit("cannot write witnesses to '%s': %s; choose another place with --directory",
		     directory ?: ".", strerror(errno));
}

static int run(struct options *options)
{
	struct search search = search_from_options("races", options);
	g_autofree char *stem =
		g_build_filename(directory ?: "", basename(options->spec.program[0]), NULL);
	struct hunt hunt = { &search, .stem = stem };
	GError *error = NULL;
	int status = ERROR_FAILED;

	if (search.method != METHOD_MIXED)
		quit("races has a strategy of its own; drop --strategy");
	check_directory();
	verdict_check_machine(&search, &tool_signals, &error);
	quit_if(error);
	report_open(options);
	hunt_run(&hunt, &tool_signals, &error);
	races_report_output(&hunt);
	if (!error)
		status = races_report(&hunt, options->json);
	hunt_free(&hunt);
	quit_if(error);
	return status;
}

static const struct option_spec races_options[] = {
	{ "directory", 0, "DIR", "where to save the witnesses (default: here)", option_string,
	  &directory },
	{ 0 },
};

const struct command races_command = {
	.name = "races",
	.usage = "races [--seed S] [--runs N] [--time T] [-j JOBS] [--directory DIR] -- CMD...",
	.summary = "Find data races, and save a schedule that shows each.",
	.examples = "  ibudget races -- ./bank\n"
		    "  ibudget races --time 10m -j 8 --directory /tmp -- ./server --self-test\n",
	.options = races_options,
	.shared_options = search_options,
	.takes_clock = true,
	.run = run,
};
