// SPDX-License-Identifier: GPL-2.0
/* What a schedule leaves to the file of its inputs, so as to hold no secret itself. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/log.h"
#include "format/schedule.h"

char *schedule_inputs_path(const char *path)
{
	g_autofree char *target = realpath(path, NULL);

	/* They stay beside the file that a link leads to. */
	return g_strconcat(target && g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? target : path,
			   JOURNAL_SUFFIX, NULL);
}

/* Any machine has these, and another value seldom matters. */
static bool is_usual(const char *variable)
{
	return g_str_has_prefix(variable, "PATH=") || g_str_has_prefix(variable, "HOME=") ||
	       g_str_has_prefix(variable, "LANG=") ||
	       g_str_has_prefix(variable, "LD_LIBRARY_PATH=");
}

bool schedule_begin_inputs(struct schedule *schedule, int fd, uint64_t limit, GError **error)
{
	fd = fd < 0 ? memfd_create("ibudget-inputs", MFD_CLOEXEC) : fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return fail_errno(error, "make a file for the program's inputs");
	schedule->journal = journal_create(fd, limit);
	for (char **variable = schedule->variables; variable && *variable; variable++) {
		journal_put_text(schedule->journal, STREAM_VARIABLES, *variable);
		schedule->journal->is_needed |= !is_usual(*variable);
	}
	return true;
}

static uint64_t digest_of_words(uint64_t digest, char *const *words)
{
	for (; words && *words; words++)
		digest = digest_of_bytes(digest, *words, strlen(*words));
	return digest;
}

void schedule_commit_inputs(struct schedule *schedule)
{
	struct journal *journal = schedule->journal;
	uint64_t salt = digest_of_bytes(schedule->seed, schedule->key, sizeof(schedule->key));

	if (!journal->is_written)
		return;
	salt = digest_of_words(digest_of_words(salt, schedule->command.words), schedule->variables);
	journal_commit(journal, salt);
	schedule->inputs = (struct inputs_line){ journal->id, .is_optional = !journal->is_needed,
						 .is_partial = journal->is_full };
}

bool schedule_take_inputs(struct schedule *schedule, int fd, const char *name, GError **error)
{
	g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
	struct journal *journal = journal_open(fd, name, schedule->inputs.id, error);

	if (!journal)
		return false;
	schedule->journal = journal;
	for (char *text; (text = journal_get_text(journal, STREAM_VARIABLES)); g_free(text))
		g_strv_builder_add(variables, text);
	g_strfreev(schedule->variables);
	schedule->variables = g_strv_builder_end(variables);
	schedule->descriptors = array_new(struct inherited);
	for (struct inherited one; journal_get(journal, STREAM_DESCRIPTORS, &one, sizeof(one));) {
		one.name[sizeof(one.name) - 1] = '\0';
		g_array_append_val(schedule->descriptors, one);
	}
	return !journal->problem || fail(error, "%s", journal->problem->message);
}

bool schedule_open_inputs(struct schedule *schedule, const char *path, GError **error)
{
	char **stated = schedule->inputs_file.words;
	g_autofree char *name = stated ? g_strdup(*stated) : schedule_inputs_path(path);
	int fd;

	if (!schedule->inputs.id)
		return true;
	fd = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd >= 0)
		return schedule_take_inputs(schedule, fd, name, error);
	if (errno != ENOENT || !schedule->inputs.is_optional)
		return fail(
			error,
			"%s:%u: cannot read the recorded inputs in '%s': %s; keep that file beside the schedule, or delete this line to give the program live input",
			path, schedule->inputs.line, name, strerror(errno));
	log_info(
		"'%s' is missing, so the program gets this machine's variables and files as they are",
		name);
	return true;
}

GStrv schedule_environment(const struct schedule *schedule)
{
	g_autoptr(GStrvBuilder) all = g_strv_builder_new();

	if (!schedule->environment.words)
		return NULL;
	for (char **word = schedule->environment.words; *word; word++) {
		const char *value = g_environ_getenv(schedule->variables, *word) ?: getenv(*word);
		g_autofree char *named = g_strconcat(*word, "=", value, NULL);

		if (strchr(*word, '=') || value)
			g_strv_builder_add(all, strchr(*word, '=') ? *word : named);
	}
	return g_strv_builder_end(all);
}

void schedule_withhold(struct schedule *schedule, char *word)
{
	g_autofree char *name = g_strndup(word, strcspn(word, "="));

	if (!*name || !word[strlen(name)])
		return;
	schedule->variables =
		g_environ_setenv(schedule->variables, name, word + strlen(name) + 1, true);
	word[strlen(name)] = '\0';
}
