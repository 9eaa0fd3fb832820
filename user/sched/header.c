// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "sched/fingerprint.h"
#include "sched/header.h"

struct schedule header_from_spec(const struct target_spec *spec)
{
	struct schedule schedule = schedule_new();

	word_list_set(&schedule.command, spec->program);
	schedule.environment.words = spec_environment(spec);
	schedule.no_pin = spec->no_pin;
	return schedule;
}

bool header_to_spec(const struct schedule *schedule, const char *path, struct target_spec *spec,
		    GError **error)
{
	spec->program = spec->program ?: schedule->command.words;
	spec->environment = schedule->environment.words;
	spec->no_pin |= schedule->no_pin;
	return spec->program ||
	       fail(error,
		    "%s:1: the schedule has no command line; add one, or end this line with -- CMD",
		    path);
}

/* NULL if it has died already. */
static const struct symbols *first_symbols(struct target *target)
{
	return target->tree.nr_alive ?
		       symbol_cache_get(&target->symbols, tree_thread(&target->tree, 1)) :
		       NULL;
}

void header_add_machine(struct schedule *schedule, struct target *target)
{
	const struct symbols *symbols = first_symbols(target);
	g_autofree char *id = symbols ? symbols_build_id(symbols->program) : NULL;

	if (id)
		word_list_set(&schedule->build_id, (char *[]){ id, NULL });
	if (!symbols)
		return;
	schedule->machine.words = fingerprint_take(symbols);
	schedule->cpus = schedule->cpus ?: process_cpus(symbols->memory.tid);
}

char *header_check(const struct schedule *schedule, const char *path, struct target *target)
{
	const struct word_list *recorded = &schedule->build_id;
	const struct symbols *symbols =
		recorded->words || schedule->machine.words ? first_symbols(target) : NULL;
	g_autofree char *id = symbols ? symbols_build_id(symbols->program) : NULL;
	g_auto(GStrv) facts = symbols && schedule->machine.words ? fingerprint_take(symbols) : NULL;

	if (recorded->words && strcasecmp(recorded->words[0], id ?: "none") != 0)
		diverge(target->error,
			"%s:%u: the program has been rebuilt: its build id is %s, not %.64s; use the old build, record again, or delete this line to try the turns anyway",
			path, recorded->line, id ?: "none", recorded->words[0]);
	if (!facts)
		return NULL;
	return fingerprint_changes(schedule->machine.words, facts) ?:
								     g_strdup(
									     "an edit of the schedule, or a change in the program's arguments or files");
}
