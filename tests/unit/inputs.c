// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: inputs FILE NAME=VALUE...  saves a schedule whose inputs have those inherited variables
 *        inputs FILE                prints the variables that a replay of it would give
 */
#include <stdlib.h>

#include "format/schedule.h"

static bool save(struct schedule *schedule, const char *path, char **variables, GError **error)
{
	word_list_set(&schedule->command, (char *[]){ "true", NULL });
	schedule->environment.words = g_strdupv(variables);
	for (char **word = schedule->environment.words; *word; word++)
		schedule_withhold(schedule, *word);
	return schedule_begin_inputs(schedule, -1, JOURNAL_LIMIT, error) &&
	       schedule_save(schedule, path, error);
}

static bool show(struct schedule *schedule, const char *path, GError **error)
{
	g_auto(GStrv) variables = NULL;

	if (!schedule_load(schedule, path, error) || !schedule_open_inputs(schedule, path, error))
		return false;
	variables = schedule_environment(schedule);
	for (char **variable = variables; *variable; variable++)
		puts(*variable);
	return true;
}

int main(int argc, char **argv)
{
	struct schedule schedule __cleanup(schedule_free) = schedule_new();
	g_autoptr(GError) error = NULL;

	if (argc > 2 ? save(&schedule, argv[1], argv + 2, &error) :
		       show(&schedule, argv[1], &error))
		return EXIT_SUCCESS;
	puts(error->message);
	return EXIT_FAILURE;
}
