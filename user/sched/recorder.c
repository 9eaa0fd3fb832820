// SPDX-License-Identifier: GPL-2.0
#include <sys/wait.h>

#include "base/error.h"
#include "base/log.h"
#include "sched/header.h"
#include "sched/recorder.h"

/* Saving on the way takes at most about one part in this many of the time. */
#define SAVING_SHARE 20

static bool save(struct recorder *recorder)
{
	double start = monotonic_seconds();
	bool is_saved = runner_save(&recorder->player->runner, recorder->path, false,
				    recorder->player->target.error);

	recorder->next_save =
		monotonic_seconds() + 1 + SAVING_SHARE * (monotonic_seconds() - start);
	return is_saved;
}

static bool is_interruption(int signal)
{
	return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT ||
	       signal == SIGKILL;
}

/* What follows an interruption could not be replayed, so the schedule ends there. */
static void cut(struct recorder *recorder, const char *why)
{
	struct turn *last = schedule_turn(&recorder->schedule, recorder->schedule.turns->len - 1UL);
	struct runner *runner = &recorder->player->runner;

	if (last && !runner->position.thread && !last->state && last->kind != TURN_BRANCHES)
		last->landmark = (struct landmark){ 0 };
	if (save(recorder))
		log_warn("%s; the turns so far are in %s", why, recorder->path);
	runner->history = NULL;
	recorder->is_cut = true;
}

/* What a handler does is part of the run. It is saved at once, in case a harsher signal follows. */
static bool is_interrupted(struct recorder *recorder)
{
	const struct player *player = recorder->player;
	const struct tree *tree = &player->target.tree;
	int number = player->target.signals->interruption ?: player->scheduler.model.signal;
	pid_t pid = tree_thread(tree, 1)->event.pid;

	if (!is_interruption(number) || number == recorder->heeded)
		return false;
	if (tree_first_has_ended(tree) ?
		    WIFSIGNALED(tree->wait_status) :
		    !((procfs_signals(pid, "SigCgt:") | procfs_signals(pid, "SigBlk:")) &
		      SIGNAL_BIT(number)))
		return true;
	recorder->heeded = number;
	recorder->next_save = 0;
	return false;
}

static void keep_turns(void *context)
{
	struct recorder *recorder = context;

	if (recorder->is_cut)
		return;
	if (is_interrupted(recorder))
		cut(recorder, "interrupted");
	else if (recorder->schedule.turns->len >= SCHEDULE_MAX_TURNS - 1)
		cut(recorder, "a schedule can hold no more turns (raise --quantum)");
	else if (monotonic_seconds() > recorder->next_save && !schedule_is_stream(recorder->path))
		save(recorder);
}

bool recorder_run(struct recorder *recorder, uint64_t seed, bool has_seed, uint64_t quantum)
{
	struct schedule *schedule = &recorder->schedule;
	struct player *player = recorder->player;
	bool keeps_inputs = recorder->max_input && !schedule_is_stream(recorder->path);
	GError **error = player->target.error;

	*schedule = header_from_spec(player->target.spec);
	schedule->has_key = !has_seed;
	if (has_seed)
		schedule->seed = seed;
	else
		generator_make_key(schedule->key);
	player->scheduler.clock.is_loose = !has_seed;
	if (keeps_inputs)
		header_withhold(schedule, player->target.spec);
	if ((keeps_inputs && !schedule_begin_inputs(schedule, -1, recorder->max_input, error)) ||
	    !player_start(player, schedule, NULL))
		return false;
	player->scheduler.model.is_recorded = true;
	schedule->first_pid = player->target.first_pid;
	header_add_machine(schedule, &player->target);
	player->scheduler.model.cpus = schedule->cpus;
	/* The schedule is its history from here on, and no plan. */
	player_leave_plan(player);
	player->runner.history = schedule;
	player->policy = policy_seeded(seed, quantum);
	player->ticker.tick = keep_turns;
	player->ticker.context = recorder;
	recorder->next_save = monotonic_seconds() + 1;
	player_play(player);
	if (!error_is_fatal(*error) || (*error)->code > ERROR_SIGNALLED)
		keep_turns(recorder);
	if (recorder->is_cut || error_is_fatal(*error))
		return !error_is_fatal(*error);
	if (!*error)
		schedule->expect = player_ending(player);
	world_end(&player->scheduler.model.world);
	return save(recorder);
}
