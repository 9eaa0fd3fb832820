// SPDX-License-Identifier: GPL-2.0
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/error.h"
#include "cpu/processor.h"
#include "lib/calibration/cores.h"
#include "sched/header.h"

static void add_processor(struct schedule *schedule)
{
	if (schedule->version > 1 && !schedule->no_pin && !schedule->processor.words)
		schedule->processor.words = processor_describe();
}

struct schedule header_from_spec(const struct target_spec *spec)
{
	struct schedule schedule = schedule_new();

	word_list_set(&schedule.command, spec->program);
	schedule.environment.words = spec_environment(spec);
	schedule.no_pin = spec->no_pin;
	add_processor(&schedule);
	return schedule;
}

void header_withhold(struct schedule *schedule, const struct target_spec *spec)
{
	for (char **word = schedule->environment.words; word && *word; word++) {
		if (!spec_sets(spec, *word, strcspn(*word, "=")))
			schedule_withhold(schedule, *word);
	}
}

bool header_to_spec(struct schedule *schedule, const char *path, struct target_spec *spec,
		    GError **error)
{
	GStrv environment;

	if (!schedule_open_inputs(schedule, path, error))
		return false;
	environment = schedule_environment(schedule);
	g_strfreev(schedule->variables);
	schedule->variables = environment;
	spec->program = spec->program ?: schedule->command.words;
	spec->environment = environment;
	spec->descriptors = schedule->descriptors;
	spec->no_pin |= schedule->no_pin;
	spec->first_pid = spec->no_pin ? 0 : (pid_t)schedule->first_pid;
	return spec->program ||
	       fail(error,
		    "%s:1: the schedule has no command line; add one, or end this line with -- CMD",
		    path);
}

/* stdio picks its buffering by the kind of file, and the buffer's size by its block size. */
static char *describe_stream(const char *name, pid_t tid, int fd)
{
	struct stat file;

	if (stat(PROC_PATH(tid, "fd/%d", fd), &file))
		return g_strdup_printf("%s=closed", name);
	if (S_ISCHR(file.st_mode))
		return g_strdup_printf("%s=%s", name,
				       major(file.st_rdev) == 1 ? "null" : "terminal");
	if (S_ISREG(file.st_mode))
		return g_strdup_printf("%s=file/%ld", name, (long)file.st_blksize);
	return g_strdup_printf("%s=%s", name, S_ISFIFO(file.st_mode) ? "pipe" : "socket");
}

/* These are inherited, as from nohup or a shell's background job, and many programs look. */
static char *describe_ignored_signals(pid_t tid)
{
	uint64_t ignored = procfs_signals(tid, "SigIgn:");
	GString *text = g_string_new(ignored ? "ignored-signals=" : "ignored-signals=none");

	for (; ignored; ignored &= ignored - 1)
		g_string_append_printf(text, "%s%s",
				       sigabbrev_np(ffsll((long long)ignored)) ?: "RT",
				       ignored & (ignored - 1) ? "+" : "");
	return g_string_free(text, false);
}

/* What a run's counts depend on, besides its command and environment: NAME=VALUE for each fact. */
static GStrv fingerprint_take(const struct symbols *symbols)
{
	g_autofree char *loader = symbols_build_id(symbols->loader);
	pid_t tid = symbols->memory.tid;
	struct utsname system;
	char *const facts[] = {
		g_strdup_printf("loader=%.8s", loader ?: "none"),
		describe_stream("stdin", tid, STDIN_FILENO),
		describe_stream("stdout", tid, STDOUT_FILENO),
		describe_stream("stderr", tid, STDERR_FILENO),
		describe_ignored_signals(tid),
		g_strdup_printf("cpu=%s", this_cpu()->name),
		g_strdup_printf("online=%ld", sysconf(_SC_NPROCESSORS_ONLN)),
		g_strdup_printf("kernel=%s", uname(&system) ? "" : system.release),
		NULL,
	};

	return g_memdup2(facts, sizeof(facts));
}

/* The inputs answer for its streams. */
static char *list_changes(char **recorded, char **present, bool has_inputs)
{
	GString *changes = g_string_new(NULL);

	for (char **fact = present; *fact; fact++) {
		int length = (int)strcspn(*fact, "=") + 1;

		if (has_inputs && g_str_has_prefix(*fact, "std"))
			continue;
		for (char **old = recorded; *old; old++) {
			if (!strncmp(*old, *fact, length) && strcmp(*old, *fact) != 0)
				g_string_append_printf(changes, "%s%.*s was %s and is now %s",
						       changes->len ? ", " : "", length - 1, *fact,
						       *old + length, *fact + length);
		}
	}
	return g_string_free(changes, !changes->len);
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
	add_processor(schedule);
	schedule->machine.words = fingerprint_take(symbols);
	if (!measure_is_of_instructions(target->tree.rule))
		schedule->clock = target->tree.rule.clock;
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
	return facts ? list_changes(schedule->machine.words, facts, schedule->journal) : NULL;
}
