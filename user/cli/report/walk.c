// SPDX-License-Identifier: GPL-2.0
#include "cli/exit.h"
#include "cli/report/report.h"
#include "cli/report/walk.h"

int walk_command(struct walk *walk, const struct options *options)
{
	static GError *error;
	int status = ERROR_FAILED;

	if (options->range.then_kill && options->range.count == IBUDGET_UNLIMITED)
		quit("--then kill has no end to wait for; add --count N");
	walk->range = options->range;
	options_check_target(options);
	exit_guard(&walk->census.target);
	if (census_open(&walk->census, &options->spec, &tool_signals, &error))
		status = walk_run(walk);
	quit_if(error);
	if (walk->census.bounded && !walk->census.trust.has_warned)
		report_counter_error(walk->census.error, VERIFICATION_NONE);
	exit_at_broken_pipe();
	if (walk->abandoned)
		return ERROR_SIGNALLED + SIGPIPE;
	return walk->census.killing ? EXIT_KILLED : status;
}
