// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "base/error.h"
#include "base/json.h"
#include "drive.h"
#include "sched/header.h"
#include "sched/recorder.h"

struct signals drive_signals;
pid_t drive_first_pid;
enum clock_kind drive_clock;

static void take_log(const char *domain, GLogLevelFlags level, const char *text, void *context)
{
	if (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL))
		g_log_default_handler(domain, level, text, context);
}

void drive_prepare(void)
{
	g_log_set_default_handler(take_log, NULL);
	g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
	json_set_alloc_funcs(g_malloc, g_free);
}

static void describe_end(struct player *player, struct result *result)
{
	char *ending = ending_describe(player_ending(player));
	json_t *waits = player_waits(player);

	g_strlcpy(result->text, ending, sizeof(result->text));
	for (size_t i = 0; i < json_array_size(waits); i++) {
		g_strlcat(result->text, "\n", sizeof(result->text));
		g_strlcat(result->text, json_text_in(json_array_get(waits, i), "object"),
			  sizeof(result->text));
	}
	json_decref(waits);
	g_free(ending);
}

static struct result take_error(GError **error, struct result result)
{
	if (*error) {
		result.error = (*error)->code;
		g_strlcpy(result.text, (*error)->message, sizeof(result.text));
	}
	g_clear_error(error);
	return result;
}

struct result drive_finish(struct player *player)
{
	struct result result = { .landmarks = player->runner.landmarks,
				 .other_registers = player->runner.other_registers };
	GError **error = player->target.error;

	if (!*error)
		describe_end(player, &result);
	player_close(player, false);
	signals_give_back(&drive_signals);
	return take_error(error, result);
}

struct result drive_record(char **program, const char *path, uint64_t seed, uint64_t quantum)
{
	struct target_spec spec = { .program = program,
				    .clock = drive_clock,
				    .clean_env = true,
				    .first_pid = drive_first_pid };
	struct player player;
	struct recorder recorder = { .player = &player, .path = path, .max_input = JOURNAL_LIMIT };
	GError *error = NULL;
	struct result result;

	if (!player_open(&player, &spec, &drive_signals, &error))
		return drive_finish(&player);
	recorder_run(&recorder, seed == NO_SEED ? 1 : seed, seed != NO_SEED, quantum);
	result = drive_finish(&player);
	schedule_free(&recorder.schedule);
	return result;
}

struct result drive_replay(const char *path)
{
	struct schedule schedule __cleanup(schedule_free) = schedule_new();
	struct target_spec spec = { .clock = drive_clock };
	struct player player;
	GError *error = NULL;

	if (!schedule_load(&schedule, path, &error) ||
	    !header_to_spec(&schedule, path, &spec, &error))
		return take_error(&error, (struct result){ 0 });
	if (player_open(&player, &spec, &drive_signals, &error) &&
	    player_start(&player, &schedule, path))
		player_play(&player);
	return drive_finish(&player);
}

void drive_write(const char *path, const char *command, const char *lines)
{
	FILE *file = fopen(path, "we");

	g_assert(file);
	fprintf(file, "ibudget-schedule 1\ncommand '%s'\n%s\n", command, lines);
	g_assert(!fclose(file));
}
