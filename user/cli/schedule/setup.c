// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "launch.h"
#include "message.h"
#include "setup.h"

void setup_from_options(struct schedule *schedule, const struct options *options)
{
	struct options copied = *options;
	struct setting base;
	char **own = environ;

	/* putenv() writes to the list that it finds. */
	schedule_set(schedule, &base, options->environment ?: environ);
	environ = base.words;
	copied.environment = NULL;
	copied.clean_env &= !options->environment;
	launch_set_environment(&copied, own);
	schedule_set(schedule, &schedule->environment, environ);
	environ = own;
	schedule_set(schedule, &schedule->command, options->program);
	schedule->no_pin = options->no_pin;
}

void setup_to_options(const struct schedule *schedule, const char *path, struct options *options)
{
	options->program = options->program ?: schedule->command.words;
	options->environment = schedule->environment.words;
	options->no_pin |= schedule->no_pin;
	if (!options->program)
		fail("%s:1: the schedule has no command line; add one, or end this line with -- CMD",
		     path);
}

static const struct machine *machine_of(struct scheduler *s)
{
	if (!s->machine.facts[0] && s->nr_alive)
		machine_describe(&s->machine, image_symbols(s, s->threads[1]));
	return &s->machine;
}

void setup_add_machine(struct schedule *schedule, struct scheduler *s)
{
	const struct machine *machine = machine_of(s);

	if (machine->build_id)
		schedule_set(schedule, &schedule->build_id, (char *[]){ machine->build_id, NULL });
	schedule_set(schedule, &schedule->machine, machine->facts);
	schedule->cpus = schedule->cpus ?: machine->cpus;
}

void setup_check_program(struct scheduler *s, const char *path)
{
	const struct setting *recorded = &s->setup->build_id;
	const char *id = machine_of(s)->build_id ?: "none";

	if (recorded->words && strcasecmp(recorded->words[0], id) != 0)
		scheduler_complain(
			s,
			"%s:%u: the program has been rebuilt: its build id is %s, not %.64s; use the old build, record again, or delete this line to try the turns anyway",
			path, recorded->line, id, recorded->words[0]);
}
