// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "program.h"

/* The operands are a letter for each: a variable, a number or a label. */
static const struct {
	const char *name;
	const char *operands;
} syntax[] = {
	[OP_SET] = { "set", "n" },
	[OP_ADD] = { "add", "n" },
	[OP_LOAD] = { "load", "v" },
	[OP_STORE] = { "store", "v" },
	[OP_SWAP] = { "swap", "v" },
	[OP_JUMP] = { "jump", "l" },
	[OP_IF] = { "if", "nl" },
	[OP_REPEAT] = { "repeat", "n" },
	[OP_AGAIN] = { "again", "l" },
	[OP_NOTE] = { "note", "" },
	[OP_ASSERT] = { "assert", "n" },
	[OP_CRASH] = { "crash", "" },
	[OP_USE] = { "use", "n" },
	[OP_CALL] = { "call", "l" },
	[OP_RETURN] = { "return", "" },
	[OP_SPAWN] = { "spawn", "l" },
	[OP_EXIT] = { "exit", "" },
	[OP_QUIT] = { "quit", "n" },
	[OP_WAIT] = { "wait", "vn" },
	[OP_WAIT_UNTIL] = { "wait_until", "vn" },
	[OP_WAKE] = { "wake", "vn" },
	[OP_SLEEP] = { "sleep", "n" },
	[OP_YIELD] = { "yield", "" },
	[OP_CLOCK] = { "clock", "" },
	[OP_SOCKETS] = { "sockets", "" },
	[OP_SOCKET_TIMEOUT] = { "socket_timeout", "n" },
	[OP_RECVMMSG] = { "recvmmsg", "" },
	[OP_EPOLL_PWAIT2] = { "epoll_pwait2", "n" },
	[OP_TIME_OF_DAY] = { "time_of_day", "" },
	[OP_SECONDS] = { "seconds", "" },
	[OP_TIMERFD] = { "timerfd", "" },
	[OP_TIMERFD_READ] = { "timerfd_read", "" },
	[OP_AWAIT_ALARM] = { "await_alarm", "" },
	[OP_CLOCK_SLEEP] = { "clock_sleep", "n" },
	[OP_CLOCK_SLEEP_UNTIL] = { "clock_sleep_until", "n" },
	[OP_FUTEX_FOR] = { "futex_for", "n" },
	[OP_FUTEX_UNTIL] = { "futex_until", "n" },
	[OP_POLL] = { "poll", "n" },
	[OP_PPOLL] = { "ppoll", "n" },
	[OP_SELECT] = { "select", "n" },
	[OP_TIMERFD_SET] = { "timerfd_set", "n" },
	[OP_TIMERFD_SET_UNTIL] = { "timerfd_set_until", "n" },
	[OP_ITIMER] = { "itimer", "n" },
};

struct assembly {
	struct program *program;
	GHashTable *labels;
	char *rest; /* of the text */
};

static char *next_word(struct assembly *assembly)
{
	return strtok_r(NULL, " ;\n", &assembly->rest);
}

static unsigned int take_variable(struct assembly *assembly)
{
	const char *word = next_word(assembly);

	g_assert(g_ascii_islower(*word) && !word[1]);
	return *word - 'a';
}

static int64_t take_number(struct assembly *assembly)
{
	const char *word = next_word(assembly);
	char *end;
	int64_t number = strtoll(word, &end, 10);

	if (!strcmp(word, "ETIMEDOUT"))
		return -ETIMEDOUT;
	g_assert(!*end);
	return number;
}

static void emit(struct program *program, struct instruction instruction)
{
	g_assert(program->length < MAX_INSTRUCTIONS);
	program->at[program->length++] = instruction;
}

static void emit_lock(struct program *program, unsigned int cell)
{
	unsigned int start = program->length;

	emit(program, (struct instruction){ OP_SET, .number = 1 });
	emit(program, (struct instruction){ OP_SWAP, .cell = cell });
	emit(program, (struct instruction){ OP_IF, .target = start + 5 });
	emit(program, (struct instruction){ OP_WAIT, .cell = cell });
	emit(program, (struct instruction){ OP_JUMP, .target = start });
}

static void emit_unlock(struct program *program, unsigned int cell)
{
	emit(program, (struct instruction){ OP_SET, .number = 0 });
	emit(program, (struct instruction){ OP_SWAP, .cell = cell });
	emit(program, (struct instruction){ OP_WAKE, .cell = cell, .number = 1 });
}

/* The wait fails at once if the thread has exited, and nothing else wakes it. */
static void emit_join(struct program *program, unsigned int thread)
{
	emit(program, (struct instruction){ OP_SET, .number = 0 });
	emit(program, (struct instruction){ OP_WAIT, .cell = cell_of_exit(thread) });
}

static void emit_plain(struct assembly *assembly, const char *name, bool knows_labels)
{
	struct instruction instruction = { 0 };

	while (strcmp(syntax[instruction.op].name, name) != 0) {
		if (++instruction.op == G_N_ELEMENTS(syntax))
			g_error("'%s' is no instruction", name);
	}
	for (const char *kind = syntax[instruction.op].operands; *kind; kind++) {
		void *index = NULL;

		if (*kind == 'v')
			instruction.cell = take_variable(assembly);
		else if (*kind == 'n')
			instruction.number = take_number(assembly);
		else if (g_hash_table_lookup_extended(assembly->labels, next_word(assembly), NULL,
						      &index))
			instruction.target = GPOINTER_TO_UINT(index);
		else
			g_assert(!knows_labels);
	}
	emit(assembly->program, instruction);
}

static void skip_to_function(struct program *program, const char *word)
{
	unsigned int slot = !strcmp(word, "outer:") ? OUTER_SLOT :
			    !strcmp(word, "inner:") ? INNER_SLOT :
						      program->length;

	g_assert(program->length <= slot);
	while (program->length < slot)
		emit(program, (struct instruction){ .op = OP_CRASH });
}

static void make_pass(struct program *program, GHashTable *labels, const char *text,
		      bool knows_labels)
{
	char *copy = g_strdup(text);
	struct assembly assembly = { program, labels, copy };

	program->length = 0;
	for (const char *word; (word = next_word(&assembly));) {
		skip_to_function(program, word);
		if (g_str_has_suffix(word, ":"))
			g_hash_table_insert(labels, g_strndup(word, strlen(word) - 1),
					    GUINT_TO_POINTER(program->length));
		else if (!strcmp(word, "lock"))
			emit_lock(program, take_variable(&assembly));
		else if (!strcmp(word, "unlock"))
			emit_unlock(program, take_variable(&assembly));
		else if (!strcmp(word, "join"))
			emit_join(program, take_number(&assembly));
		else
			emit_plain(&assembly, word, knows_labels);
	}
	g_free(copy);
}

void program_assemble(struct program *program, const char *text)
{
	GHashTable *labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	make_pass(program, labels, text, false);
	make_pass(program, labels, text, true);
	g_hash_table_unref(labels);
}
