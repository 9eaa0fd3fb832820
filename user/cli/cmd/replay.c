// SPDX-License-Identifier: GPL-2.0
/* ibudget replay: run a program under the schedule in a file. */
#include <unistd.h>

#include "base/log.h"
#include "cli/cmd/commands.h"
#include "cli/exit.h"
#include "cli/outputs.h"
#include "cli/report/run.h"
#include "debug/start.h"
#include "format/words.h"
#include "sched/header.h"

static struct {
	bool gdb;
	bool check;
	uint64_t hang;
} settings;

static void play(struct player *player, const struct schedule *schedule, const char *path,
		 struct tries tries, uint64_t echoes)
{
	player->scheduler.clock = (struct run_clock){ RETRY_UNSEEN, .tries = tries };
	if (!player_start(player, schedule, path))
		return;
	player->scheduler.model.world.inputs.mute_echoes = echoes;
	player->policy.patience.idle = settings.hang ?: player->policy.patience.idle;
	player_play(player);
}

/* A thread that is stopped late cannot be taken back, so the run is made again. */
static int replay(struct schedule *schedule, const char *path, const struct options *options)
{
	g_autofree char *command = words_join(options->spec.program);
	struct tries tries = { 0 };
	struct player player;
	GError *error = NULL;

	run_open(&player, options, &error);
	if (!options->json || options->output)
		log_info("running %s", command);
	play(&player, schedule, path, tries, 0);
	while (player_may_retry(&player, &tries)) {
		const struct inputs *inputs = &player.scheduler.model.world.inputs;
		uint64_t echoes = MAX(inputs->echoes, inputs->mute_echoes);

		run_open_again(&player, options);
		journal_rewind(schedule->journal);
		play(&player, schedule, path, tries, echoes);
	}
	return run_finish(&player, options, "replayed", settings.check);
}

static int run(struct options *options)
{
	struct schedule schedule = schedule_new();
	const char *path = options_take_schedule(&replay_command, options);
	GError *error = NULL;
	int status;

	schedule_load(&schedule, path, &error);
	quit_if(error);
	if (settings.check && settings.gdb)
		quit("--check and --gdb do not go together; choose one");
	if (settings.check && !schedule.expect.kind)
		quit("%s:1: the schedule has no expect line for --check to check; add one, such as expect exit 0",
		     path);
	if (settings.hang && (settings.gdb || schedule.expect.kind != ENDING_HANG))
		quit("--hang is for a schedule that says expect hang, with no --gdb; drop it");
	header_to_spec(&schedule, path, &options->spec, &error);
	quit_if(error);
	outputs_check(options, NULL, path);
	if (!settings.gdb)
		return replay(&schedule, path, options);
	if (options->spec.clock && options->spec.clock != BY_INSTRUCTIONS)
		quit("a replay under gdb goes by instructions; drop --clock");
	if (options->spec.tid || options->json || options->output || options->strict)
		quit("-p, --json, -o and --strict do not go with --gdb; drop them");
	status = debug_start(&schedule, path, &options->spec, &tool_signals, &error);
	quit_if(error);
	return status;
}

static const struct option_spec replay_options[] = {
	{ "gdb", 0, NULL, "open gdb with the schedule in force", option_flag, &settings.gdb },
	{ "check", 0, NULL, "exit with 0 if the run ends as the schedule expects", option_flag,
	  &settings.check },
	{ "hang", 0, "T", "with expect hang: wait this long behind the last line (default 5s)",
	  option_duration, &settings.hang },
	{ 0 },
};

const struct command replay_command = {
	.name = "replay",
	.usage = "replay [--gdb] [--check] FILE [-- CMD...]",
	.summary = "Run a program one thread at a time, in the turns that FILE lists.",
	.examples = "  ibudget replay bug.sched\n"
		    "  ibudget replay --gdb bug.sched\n"
		    "  ibudget replay --check bug.sched -- build/app\n",
	.options = replay_options,
	.takes_clock = true,
	.run = run,
};
