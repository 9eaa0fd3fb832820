// SPDX-License-Identifier: GPL-2.0
/* ibudget record: run a program under a seeded schedule, and save it. */
#include <unistd.h>

#include "cli/cmd/commands.h"
#include "cli/exit.h"
#include "cli/outputs.h"
#include "cli/report/run.h"
#include "sched/recorder.h"
#include "target/first_pid.h"

static struct {
	const char *path;
	struct optional_count seed;
	uint64_t quantum;
	uint64_t max_input;
	bool real_ids;
} settings = { .seed.value = 1, .max_input = JOURNAL_LIMIT };

static int run(struct options *options)
{
	struct player player;
	struct recorder recorder = { .player = &player,
				     .path = settings.path,
				     .max_input = settings.max_input };
	GError *error = NULL;

	if (!settings.path)
		quit("no file was given for the schedule; add --schedule FILE");
	if (!options->spec.program && !options->spec.tid)
		quit("no program to record; end the line with -- CMD");
	outputs_check(options, settings.path, NULL);
	if (!schedule_try_saving(settings.path, &error) ||
	    (!settings.seed.is_given && !schedule_try_hiding(settings.path, &error)))
		quit_if(error);
	options->spec.clean_env = true;
	if (!options->spec.no_pin && !settings.real_ids)
		options->spec.first_pid = first_pid_for(
			settings.seed.is_given ? settings.seed.value : (uint64_t)getpid());
	run_open(&player, options, &error);
	recorder_run(&recorder, settings.seed.value, settings.seed.is_given, settings.quantum);
	return run_finish(&player, options, "recorded", false);
}

static const struct option_spec record_options[] = {
	{ "schedule", 0, "FILE", "where to save the schedule", option_string, &settings.path },
	{ "seed", 0, "S", "makes the turns repeat, and random bytes predictable too",
	  option_optional, &settings.seed },
	{ "quantum", 0, "N", "a turn has 1 to N instructions (default 100,000, and growing)",
	  option_positive, &settings.quantum },
	{ "max-input", 0, "BYTES", "keep at most this much in FILE.inputs (default 1G)",
	  option_count, &settings.max_input },
	{ "real-ids", 0, NULL, "give the program real process ids, in no namespace", option_flag,
	  &settings.real_ids },
	{ 0 },
};

const struct command record_command = {
	.name = "record",
	.usage = "record [--seed S] [--quantum N] --schedule FILE -- CMD...",
	.summary = "Run a program one thread at a time, in seeded turns, and save them.",
	.examples = "  ibudget record --schedule run.sched -- ./app\n"
		    "  ibudget record --seed 7 --quantum 200 --schedule run.sched -- ./app\n",
	.options = record_options,
	.takes_clock = true,
	.run = run,
};
