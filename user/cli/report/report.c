// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/exit.h"
#include "cli/outputs.h"
#include "cli/report/report.h"

static int report_fd = STDERR_FILENO;
static const char *report_name = "stderr";
static bool wanted;
static bool holds_old_contents;

void report_fail(void)
{
	quit("cannot write the report to '%s': %s; choose another file with -o", report_name,
	     strerror(errno));
}

/* /dev/stdout, opened anew, would be written from its start, over what it holds. */
static int descriptor_of(const char *path)
{
	int named = file_named_descriptor(path);
	struct stat file;

	if (!strcmp(path, "-"))
		return STDOUT_FILENO;
	if (named >= 0 && !g_str_has_prefix(path, "/dev/std"))
		return named;
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
		if (!fcntl(fd, F_GETFD) && !stat(path, &file) && file_is_open_as(&file, fd))
			return fd;
	}
	return -1;
}

void report_open(const struct options *options)
{
	struct stat file;

	wanted = !options->quiet || options->json || options->output;
	if (!options->output)
		return;
	outputs_check(options, NULL, NULL);
	report_name = options->output;
	report_fd = descriptor_of(report_name);
	if (report_fd >= 0) {
		/* Those that the tool has opened itself are all FD_CLOEXEC. */
		errno = EBADF;
		if (fcntl(report_fd, F_GETFD))
			report_fail();
		return;
	}
	report_fd = open(report_name, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, DEFFILEMODE);
	if (report_fd < 0 || fstat(report_fd, &file))
		report_fail();
	holds_old_contents = S_ISREG(file.st_mode);
}

void report_open_on_stdout(struct options *options)
{
	if (!options->output && (options->json || !options->quiet))
		options->output = "-";
	report_open(options);
}

bool report_is_wanted(void)
{
	return wanted;
}

bool report_is_on_terminal(void)
{
	return isatty(report_fd);
}

int report_descriptor(void)
{
	return report_fd;
}

void report_begin(void)
{
	if (holds_old_contents && ftruncate(report_fd, 0))
		report_fail();
	holds_old_contents = false;
}

/* Unbuffered: the program may write to the same place as soon as it goes on. */
static void write_line(const char *text)
{
	if (!wanted)
		return;
	log_progress_clear();
	report_begin();
	if (dprintf(report_fd, "%s\n", text) < 0)
		report_fail();
}

void report_plain(const char *format, ...)
{
	g_autofree char *raw = NULL, *line = NULL;
	va_list arguments;

	va_start(arguments, format);
	raw = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	line = text_for_terminal(raw);
	write_line(line);
}

void report_json(json_t *object)
{
	g_autofree char *line = json_line(object, 0);

	write_line(line);
}

void report_waits(const json_t *waits, const char *prefix)
{
	for (size_t i = 0; i < json_array_size(waits); i++) {
		const json_t *wait = json_array_get(waits, i);

		report_plain("%s  %s %s", prefix, json_text_in(wait, "thread"),
			     json_text_in(wait, "text"));
	}
}

void report_counter_error(uint64_t error, enum verification verification)
{
	if (error && !warn_of_host(verification))
		log_warn(
			"warning: this machine's counter is not exact, and may be off by %s; use --engine step",
			GROUPED(error));
}

json_t *json_ending(struct ending ending)
{
	static const char *const names[] = {
		[ENDING_NONE] = "limit",       [ENDING_EXIT] = "exited",
		[ENDING_SIGNAL] = "signalled", [ENDING_DEADLOCK] = "deadlock",
		[ENDING_HANG] = "hang",
	};

	return JSON_FIELDS(
		{ "outcome", json_string(names[ending.kind]) },
		{ "exit_code", json_count_if(ending.kind == ENDING_EXIT, ending.number) },
		{ "signal", json_count_if(ending.kind == ENDING_SIGNAL, ending.number) });
}
