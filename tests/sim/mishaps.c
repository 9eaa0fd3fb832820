// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>

#include "base/error.h"
#include "mishaps.h"

#define PATH "mishap"

static struct result record_file(char *path)
{
	return drive_record((char *[]){ path, NULL }, PATH ".sched", 1, POLICY_QUANTUM);
}

static struct result replay_lines(const char *command, const char *lines)
{
	drive_write(PATH, command, lines);
	return drive_replay(PATH);
}

static struct result run_text_file(mode_t mode)
{
	drive_write(PATH, "", "");
	g_assert(!chmod(PATH, mode));
	return record_file("./" PATH);
}

static struct result program_is_missing(char *command G_GNUC_UNUSED)
{
	return record_file("./missing");
}

static struct result program_is_not_executable(char *command G_GNUC_UNUSED)
{
	return run_text_file(0600);
}

static struct result program_has_another_format(char *command G_GNUC_UNUSED)
{
	return run_text_file(0700);
}

static struct result schedule_is_missing(char *command G_GNUC_UNUSED)
{
	return drive_replay("missing");
}

static struct result schedule_cannot_be_saved(char *command)
{
	return drive_record((char *[]){ command, NULL }, "missing/file", 1, POLICY_QUANTUM);
}

static struct result schedule_is_malformed(char *command)
{
	return replay_lines(command, "environment A=1\nrun T1 1 at main\nwalk T1");
}

static struct result program_was_rebuilt(char *command)
{
	return replay_lines(command, "build-id 00ff\nrun T1 1");
}

static struct result thread_is_missing(char *command)
{
	return replay_lines(command, "run T1 1\nrun T9 1");
}

static struct result landmark_differs(char *command)
{
	return replay_lines(command, "run T1 1 at 0x10");
}

static struct result location_is_missing(char *command)
{
	return replay_lines(command, "run T1 until missing");
}

static struct result ending_differs(char *command)
{
	return replay_lines(command, "expect exit 7");
}

const struct mishap common_mishaps[] = {
	{ program_is_missing, ERROR_NOT_FOUND, "was not found" },
	{ program_is_not_executable, ERROR_CANNOT_RUN, "Permission denied" },
	{ program_has_another_format, ERROR_CANNOT_RUN, "not a program for this machine" },
	{ schedule_is_missing, ERROR_FAILED, "No such file" },
	{ schedule_cannot_be_saved, ERROR_FAILED, "cannot write the schedule" },
	{ schedule_is_malformed, ERROR_FAILED, "walk" },
	{ program_was_rebuilt, ERROR_DIVERGED, "has been rebuilt" },
	{ thread_is_missing, ERROR_DIVERGED, "no such thread" },
	{ landmark_differs, ERROR_DIVERGED, "but it is at" },
	{ location_is_missing, ERROR_DIVERGED, "missing" },
	{ ending_differs, ERROR_DIVERGED, "expected exit 7" },
};

const size_t nr_common_mishaps = ARRAY_SIZE(common_mishaps);

void fill_symbol_cache(char *command)
{
	location_is_missing(command);
}
