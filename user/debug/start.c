// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/log.h"
#include "debug/gdb_attach.h"
#include "debug/gdb_job.h"
#include "debug/start.h"
#include "format/words.h"
#include "sched/header.h"
#include "target/launch.h"

#define SCRIPT_FROM_TOOL "../share/ibudget/ibudget.py"
#define GDB_ARGUMENTS "-q -ix \"$IBUDGET_GDB_SCRIPT\" -iex 'ibudget load'"

char *debug_script(GError **error)
{
	g_autofree char *tool = must(realpath(PROC_PATH(0, "exe"), NULL));
	g_autofree char *path = file_beside(tool, SCRIPT_FROM_TOOL);
	char *script = realpath(path, NULL);

	if (!script)
		fail(error, "the gdb extension is not at '%s'; install ibudget again", path);
	return script;
}

/* Takes @value over. */
static void export(const char *name, char *value)
{
	setenv(name, value, true);
	g_free(value);
}

static bool can_run(struct target_spec spec, GError **error)
{
	struct signals untouched = { 0 };
	struct target target;

	spec.first_pid = 0;
	target_open(&target, &spec, &untouched, error);
	target_close(&target);
	return !*error;
}

static int run_gdb(const struct target_spec *spec, struct signals *signals, GError **error)
{
	g_autofree char *obstacle = NULL;

	if (spec->first_pid) {
		int status = gdb_job_run(GDB_ARGUMENTS, signals, &obstacle, error);

		if (!obstacle)
			return status;
		log_warn("warning: gdb runs with real process ids, since %s", obstacle);
	}
	return gdb_become(GDB_ARGUMENTS, error);
}

/* All that the wrapper needs. It finds the descriptors in the inputs. */
static void print_start(const struct schedule *plan, const struct target_spec *spec,
			char **environment, FILE *file)
{
	g_autofree char *inputs = plan->journal ? realpath(plan->journal->name, NULL) : NULL;
	struct schedule start __cleanup(schedule_free) = schedule_new();

	word_list_set(&start.command, spec->program);
	word_list_set(&start.environment, environment);
	start.no_pin = spec->no_pin;
	start.first_pid = spec->first_pid;
	if (inputs) {
		start.inputs = plan->inputs;
		word_list_set(&start.inputs_file, (char *[]){ inputs, NULL });
	}
	schedule_print(&start, file);
}

/* Returns a descriptor for gdb to inherit, or -1. */
static int hand_over(const struct schedule *plan, const struct target_spec *spec)
{
	g_auto(GStrv) environment = spec_environment(spec);
	int fd = memfd_create("ibudget-start", 0);
	FILE *file = fd < 0 ? NULL : fdopen(dup(fd), "w");
	bool has_failed;

	if (!file)
		return -1;
	print_start(plan, spec, environment, file);
	has_failed = ferror(file);
	return fclose(file) || has_failed ? -1 : fd;
}

/* Names go to the extension in variables, where no shell or command parser reads them. */
int debug_start(const struct schedule *plan, const char *path, const struct target_spec *spec,
		struct signals *signals, GError **error)
{
	g_autofree char *margin = g_strdup_printf("--margin=%" PRIu64, spec->margin);
	g_autofree char *command = words_join(spec->program);
	char *script;
	int start;

	if (!gdb_check(error) || !can_run(*spec, error))
		return false;
	start = hand_over(plan, spec);
	if (start < 0)
		return fail_errno(error, "hand the schedule to gdb");
	script = debug_script(error);
	if (!script)
		return false;
	log_info("running %s", command);
	export("IBUDGET_GDB_SCRIPT", script);
	export("IBUDGET_GDB_SCHEDULE", g_strdup(path));
	export("IBUDGET_GDB_START", g_strdup_printf("%d", start));
	export("IBUDGET_GDB_OPTIONS",
	       g_strdup_printf("--engine=%s %s %s", engine_names[spec->engine],
			       spec->no_pin ? "--no-pin" : "", spec->has_margin ? margin : ""));
	return run_gdb(spec, signals, error);
}

bool debug_print_program(const char *path, FILE *file, GError **error)
{
	struct schedule schedule __cleanup(schedule_free) = schedule_new();
	struct target_spec spec = { 0 };
	g_autofree char *program = NULL;

	if (schedule_load(&schedule, path, error) && header_to_spec(&schedule, path, &spec, error))
		program = launch_find(&spec, error);
	if (!program)
		return false;
	fprintf(file, "%d %s%c", spec.first_pid, program, '\0');
	print_start(&schedule, &spec, spec.environment, file);
	return true;
}

/* Passes on what `set environment` has changed, but not what gdb and the shell add. */
static void keep_users_variables(struct target_spec *spec)
{
	static const char *const added[] = {
		"LINES", "COLUMNS", "PWD", "OLDPWD", "SHLVL", "_", NULL
	};
	g_auto(GStrv) gdbs = process_strings(getppid(), "environ");

	for (char **variable = environ; *variable; variable++) {
		g_autofree char *name = g_strndup(*variable, strcspn(*variable, "="));

		if (!g_strv_contains((const char **)gdbs, *variable) &&
		    !g_strv_contains(added, name))
			spec_add_variable(spec, *variable);
	}
}

bool debug_become_program(const char *path, struct target_spec *spec, GError **error)
{
	struct schedule schedule __cleanup(schedule_free) = schedule_new();
	struct stat file;

	if (!stat(path, &file) && file.st_size) {
		spec->program = NULL;
		if (!schedule_load(&schedule, path, error) ||
		    !header_to_spec(&schedule, path, spec, error))
			return false;
	} else if (!spec->program) {
		return fail(error, "no program to run; end the line with -- CMD");
	}
	if (!spec->environment) {
		spec->clean_env = true;
		keep_users_variables(spec);
	}
	return launch_in_place(spec, error);
}
