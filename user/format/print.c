// SPDX-License-Identifier: GPL-2.0
/* From a schedule to text. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "format/schedule.h"
#include "format/words.h"

static void print_setting(const char *keyword, const struct word_list *setting, FILE *file)
{
	if (!setting->words)
		return;
	fputs(keyword, file);
	for (char **word = setting->words; *word; word++)
		words_print(*word, file);
	fputc('\n', file);
}

static void print_landmark(const struct landmark *landmark, FILE *file)
{
	if (landmark->place) {
		fputs(" at", file);
		words_print(landmark->place, file);
	}
	if (landmark->hash)
		fprintf(file, " hash %08" PRIx32, landmark->hash);
	if (landmark->hash && landmark->left_out)
		fprintf(file, "/%" PRIx32, landmark->left_out);
	if (landmark->error)
		fprintf(file, " error %" PRIu64, landmark->error);
	if (landmark->finish)
		fprintf(file, " %s", finish_words[landmark->finish]);
}

static void print_turn(const struct turn *turn, FILE *file)
{
	static const char *const keywords[] = { [TURN_TIMEOUT] = "timeout",
						[TURN_TIMER] = "timer",
						[TURN_SIGNAL] = "signal",
						[TURN_TIME] = "time" };
	static const char *const units[TURN_TIME + 1] = {
		[TURN_BRANCHES] = " branches", [TURN_CALLS] = " calls"
	};
	g_autofree char *name = turn->kind == TURN_SIGNAL ? signal_name((int)turn->count) : NULL;

	fputs(keywords[turn->kind] ?: "run", file);
	if (turn->thread)
		fprintf(file, " T%u", turn->thread);
	if (name) {
		fprintf(file, " %s%s", name, turn->is_outside ? " outside" : "");
	} else if (turn->kind <= TURN_CALLS || turn->kind == TURN_TIME) {
		fprintf(file, " %" PRIu64 "%s", turn->count, units[turn->kind] ?: "");
		print_landmark(&turn->landmark, file);
	} else if (turn->kind == TURN_UNTIL_LOCATION) {
		fputs(" until", file);
		words_print(turn->location, file);
		if (turn->count > 1)
			fprintf(file, " hit %" PRIu64, turn->count);
		if (turn->state) {
			fprintf(file, " with %s", turn->state);
			print_landmark(&turn->landmark, file);
		}
	} else if (turn_runs(turn)) {
		fputs(turn->kind == TURN_UNTIL_BLOCK ? " until block" : " until exit", file);
	}
	fputc('\n', file);
}

void schedule_print(const struct schedule *schedule, FILE *file)
{
	g_autofree char *key = text_as_hex(schedule->key, sizeof(schedule->key));
	g_autofree char *end = ending_describe(schedule->expect);

	fprintf(file, "%s %u\n", SCHEDULE_MAGIC, schedule->version);
	print_setting("command", &schedule->command, file);
	print_setting("environment", &schedule->environment, file);
	print_setting("build-id", &schedule->build_id, file);
	print_setting("machine", &schedule->machine, file);
	print_setting("processor", &schedule->processor, file);
	if (schedule->clock)
		fprintf(file, "clock %s\n", clock_names[schedule->clock]);
	if (schedule->inputs.id)
		fprintf(file, "inputs %016" PRIx64 "%s%s\n", schedule->inputs.id,
			schedule->inputs.is_optional ? " optional" : "",
			schedule->inputs.is_partial ? " partial" : "");
	print_setting("inputs-file", &schedule->inputs_file, file);
	if (schedule->overwrites)
		fputs("overwrite\n", file);
	if (schedule->first_pid)
		fprintf(file, "pid %" PRIu64 "\n", schedule->first_pid);
	if (schedule->no_pin)
		fputs("no-pin\n", file);
	if (schedule->seed)
		fprintf(file, "seed %" PRIu64 "\n", schedule->seed);
	if (schedule->has_key)
		fprintf(file, "key %s\n", key);
	if (schedule->cpus)
		fprintf(file, "cpus %" PRIu64 "\n", schedule->cpus);
	fputs(schedule->comments ?: "", file);
	array_for_each(const struct turn, turn, schedule->turns)
		print_turn(turn, file);
	if (schedule->expect.kind)
		fprintf(file, "expect %s\n", end);
}
