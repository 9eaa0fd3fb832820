// SPDX-License-Identifier: GPL-2.0
/* ibudget record: run a program under a seeded schedule, and save it. */
#include "cli/cmd/commands.h"
#include "cli/exit.h"
#include "cli/outputs.h"
#include "cli/report/run.h"
#include "sched/recorder.h"

struct settings {
	const char *path;
	bool has_seed;
	uint64_t seed;
	uint64_t quantum;
};

static int run(int argc, char **argv)
{
	struct settings settings = { .seed = 1, .quantum = POLICY_QUANTUM };
	struct player player;
	struct recorder recorder = { .player = &player };
	struct options options;
	GError *error = NULL;

	options_parse(&record_command, argc, argv, &options, &settings);
	if (!settings.path)
		quit("no file was given for the schedule; add --schedule FILE");
	if (!options.spec.program && !options.spec.tid)
		quit("no program to record; end the line with -- CMD");
	outputs_check(&options, settings.path, NULL);
	if (!schedule_try_saving(settings.path, &error) ||
	    (!settings.has_seed && !schedule_try_hiding(settings.path, &error)))
		quit_if(error);
	options.spec.clean_env = true;
	run_open(&player, &options, &error);
	recorder.path = settings.path;
	recorder_run(&recorder, settings.seed, settings.has_seed, settings.quantum);
	return run_finish(&player, &options, "recorded", false);
}

static const char *parse_seed(const char *value, void *field)
{
	struct settings *settings = field;

	settings->has_seed = true;
	return option_count(value, &settings->seed);
}

static const struct option_spec record_options[] = {
	{ "schedule", 0, "FILE", "where to save the schedule", option_string,
	  offsetof(struct settings, path) },
	{ "seed", 0, "S", "of the turns (default 1); makes random bytes predictable too",
	  parse_seed, 0 },
	{ "quantum", 0, "N", "a turn has 1 to N instructions (default 100,000)", option_positive,
	  offsetof(struct settings, quantum) },
	{ 0 },
};

const struct command record_command = {
	.name = "record",
	.usage = "record [--seed S] [--quantum N] --schedule FILE -- CMD...",
	.summary = "Run a program one thread at a time, in seeded turns, and save them.",
	.examples = "  ibudget record --schedule run.sched -- ./app\n"
		    "  ibudget record --seed 7 --quantum 200 --schedule run.sched -- ./app\n",
	.options = record_options,
	.run = run,
};
