// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/file.h"
#include "cli/exit.h"
#include "cli/outputs.h"
#include "format/schedule.h"

/* The kernel's limits: on links in a path, on scripts that run scripts, and on a #! line. */
#define MAX_LINKS 40
#define MAX_INTERPRETERS 5
#define FIRST_LINE_SIZE 256

struct output {
	const char *option;
	const char *path;
	struct stat file; /* or its directory, if there is a @name */
	char *name; /* of a file that does not exist yet */
};

/* A link that leads nowhere yet stands for the file that writing to it would create. */
static bool identify_new(struct output *output)
{
	g_autofree char *path = g_strdup(output->path);
	g_autofree char *directory = NULL;

	for (int i = 0; i < MAX_LINKS; i++) {
		g_autofree char *link = file_read_link(path);
		g_autofree char *earlier = link ? path : NULL;

		if (!link)
			break;
		path = file_beside(earlier, link);
	}
	directory = file_beside(path, ".");
	if (!stat(directory, &output->file))
		output->name = g_strdup(basename(path));
	return output->name;
}

/* Returns false for a stream, and for a path whose error comes when it is opened. */
static bool identify(struct output *output)
{
	/* What is written to a descriptor that the tool was given replaces nothing. */
	if (!output->path || file_named_descriptor(output->path) > STDIN_FILENO)
		return false;
	if (stat(output->path, &output->file))
		return identify_new(output);
	return S_ISREG(output->file.st_mode);
}

static _Noreturn void refuse(const struct output *output, const char *what)
{
	quit("%s '%s' would replace %s; choose another file", output->option, output->path, what);
}

static void protect(const struct output *output, const char *path, const char *role)
{
	if (file_is_at(&output->file, path))
		refuse(output, g_strdup_printf("%s, '%s'", role, path));
}

static void protect_descriptor(const struct output *output, int fd, const char *role)
{
	if (file_is_open_as(&output->file, fd))
		refuse(output, role);
}

/* What follows #! in @path, or NULL. */
static char *read_first_line(const char *path, char line[FIRST_LINE_SIZE])
{
	int fd = file_open_regular(path);
	ssize_t length;

	if (fd < 0)
		return NULL;
	length = read(fd, line, FIRST_LINE_SIZE - 1);
	close(fd);
	line[length < 0 ? 0 : length] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return strncmp(line, "#!", 2) ? NULL : line + 2;
}

/* Protects every word of a #! line, since the interpreter may be env. Returns the first. */
static char *protect_interpreter(const struct output *output, const char *script,
				 const struct options *options)
{
	char line[FIRST_LINE_SIZE], *rest = read_first_line(script, line), *first = NULL;

	for (char *word; (word = strsep(&rest, " \t"));) {
		char *path = *word ? spec_find(&options->spec, word) : NULL;

		protect(output, path, "the program's interpreter");
		if (first)
			g_free(path);
		else
			first = path;
	}
	return first;
}

static void protect_program(const struct output *output, const struct options *options)
{
	char *path = spec_find(&options->spec, options->spec.program[0]);

	protect(output, path, "the program");
	for (int i = 0; path && i < MAX_INTERPRETERS; i++) {
		char *script = path;

		path = protect_interpreter(output, script, options);
		g_free(script);
	}
	g_free(path);
	for (char **word = options->spec.program + 1; *word; word++) {
		const char *equals = strchr(*word, '=');

		protect(output, *word, "a file that the program is given");
		protect(output, equals ? equals + 1 : NULL, "a file that the program is given");
	}
	protect_descriptor(output, STDIN_FILENO, "the file on the program's stdin");
}

static void protect_attached(const struct output *output, pid_t tid)
{
	g_auto(GStrv) words = process_strings(tid, "cmdline");

	protect(output, PROC_PATH(tid, "exe"), "the program");
	/* One of these is the script, if the program is an interpreter. */
	for (char **word = words; *word; word++) {
		g_autofree char *path =
			g_strconcat(PROC_PATH(tid, **word == '/' ? "root" : "cwd/"), *word, NULL);

		protect(output, path, "a file that the program was given");
	}
}

static void protect_inputs(const struct output *output, const struct options *options,
			   const char *schedule_in)
{
	if (output->name)
		return;
	protect(output, schedule_in, "the schedule that is replayed");
	if (options->spec.program)
		protect_program(output, options);
	if (options->spec.tid)
		protect_attached(output, options->spec.tid);
}

static void check_beside(const struct options *options, const struct output *report,
			 const char *schedule_out, const char *schedule_in)
{
	g_autofree char *path = schedule_inputs_path(schedule_out ?: schedule_in);
	struct output inputs = { .option = "the file of inputs", .path = path };

	if (identify(&inputs) && schedule_out)
		protect_inputs(&inputs, options, NULL);
	if (report && file_is_same(&report->file, &inputs.file) &&
	    !strcmp(report->name ?: "", inputs.name ?: ""))
		refuse(report, g_strdup_printf("the schedule's inputs, '%s'", path));
	g_free(inputs.name);
}

void outputs_check(const struct options *options, const char *schedule_out, const char *schedule_in)
{
	struct output report = { .option = "-o", .path = options->output };
	struct output schedule = { .option = "--schedule", .path = schedule_out };
	bool has_report = identify(&report) && strcmp(report.path, "-") != 0;

	if (has_report)
		protect_inputs(&report, options, schedule_in);
	if (identify(&schedule)) {
		protect_inputs(&schedule, options, schedule_in);
		if (has_report && file_is_same(&report.file, &schedule.file) &&
		    !strcmp(report.name ?: "", schedule.name ?: ""))
			refuse(&report, g_strdup_printf("the schedule, '%s'", schedule.path));
		protect_descriptor(&schedule, STDOUT_FILENO, "the file on stdout");
		protect_descriptor(&schedule, STDERR_FILENO, "the file on stderr");
	}
	if (schedule_out || schedule_in)
		check_beside(options, has_report ? &report : NULL, schedule_out, schedule_in);
	g_free(report.name);
	g_free(schedule.name);
}
