// SPDX-License-Identifier: GPL-2.0
#include "format/schedule.h"

#define CHUNK_SIZE 1024

const char *const finish_words[] = { NULL, "blocked", "exited", "woke", "call", "input" };

struct schedule schedule_new(void)
{
	return (struct schedule){ .version = SCHEDULE_VERSION,
				  .turns = array_new(struct turn),
				  .strings = g_string_chunk_new(CHUNK_SIZE) };
}

struct schedule schedule_like(const struct schedule *other)
{
	struct schedule schedule = schedule_new();

	word_list_set(&schedule.command, other->command.words);
	word_list_set(&schedule.environment, other->environment.words);
	word_list_set(&schedule.processor, other->processor.words);
	schedule.variables = g_strdupv(other->variables);
	schedule.version = other->version;
	schedule.first_pid = other->first_pid;
	schedule.overwrites = other->overwrites;
	schedule.no_pin = other->no_pin;
	schedule.seed = other->seed;
	schedule.has_key = other->has_key;
	memcpy(schedule.key, other->key, sizeof(schedule.key));
	schedule.cpus = other->cpus;
	return schedule;
}

void schedule_free(struct schedule *schedule)
{
	g_strfreev(schedule->command.words);
	g_strfreev(schedule->environment.words);
	g_strfreev(schedule->build_id.words);
	g_strfreev(schedule->machine.words);
	g_strfreev(schedule->processor.words);
	g_strfreev(schedule->inputs_file.words);
	g_strfreev(schedule->variables);
	g_free(schedule->comments);
	journal_free(schedule->journal);
	g_clear_pointer(&schedule->descriptors, g_array_unref);
	g_clear_pointer(&schedule->turns, g_array_unref);
	g_clear_pointer(&schedule->strings, g_string_chunk_free);
	*schedule = (struct schedule){ 0 };
}

void word_list_set(struct word_list *list, char *const *words)
{
	g_strfreev(list->words);
	*list = (struct word_list){ .words = g_strdupv((char **)words) };
}

static const char *keep(struct schedule *schedule, const char *text)
{
	return text ? g_string_chunk_insert_const(schedule->strings, text) : NULL;
}

void schedule_add_turn(struct schedule *schedule, const struct turn *turn)
{
	struct turn copy = *turn;

	copy.location = keep(schedule, turn->location);
	copy.state = keep(schedule, turn->state);
	copy.landmark.place = keep(schedule, turn->landmark.place);
	g_array_append_val(schedule->turns, copy);
}

char *signal_name(int number)
{
	return sigabbrev_np(number) ? g_strconcat("SIG", sigabbrev_np(number), NULL) :
				      g_strdup_printf("%d", number);
}

char *ending_describe(struct ending ending)
{
	g_autofree char *name = signal_name(ending.number);

	if (ending.kind == ENDING_DEADLOCK)
		return g_strdup("deadlock");
	if (ending.kind == ENDING_HANG)
		return g_strdup("hang");
	if (ending.kind == ENDING_EXIT)
		return g_strdup_printf("exit %d", ending.number);
	return g_strconcat("signal ", name, NULL);
}
