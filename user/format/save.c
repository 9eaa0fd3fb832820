// SPDX-License-Identifier: GPL-2.0
/* Replaces the file of a schedule, whole or not at all. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "format/privacy.h"
#include "format/schedule.h"
#include "os/procfs.h"

static bool refuse(const char *path, GError **error)
{
	return fail(error, "cannot write the schedule to '%s': %s; choose another file", path,
		    strerror(errno));
}

/* Closes @fd. Sets errno if it returns false. */
static bool write_to(const struct schedule *schedule, int fd, bool durably)
{
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
	bool written;

	if (!file)
		return false;
	schedule_print(schedule, file);
	written = !fflush(file) && !ferror(file) && !(durably && fsync(fd));
	return !fclose(file) && written;
}

static mode_t mode_for(const char *path)
{
	mode_t mask = umask(0);
	struct stat old;

	umask(mask);
	return stat(path, &old) ? DEFFILEMODE & ~mask : old.st_mode & ACCESSPERMS;
}

static bool refuse_inputs(const char *name, GError **error)
{
	return fail(error, "cannot write the program's inputs to '%s': %s; choose another file",
		    name, strerror(errno));
}

/* A link in its place is replaced: anyone may have put it there. */
static bool move_inputs(struct journal *journal, const char *name, GError **error)
{
	g_autofree char *draft = file_beside(name, ".ibudget-XXXXXX");
	int fd = mkostemp(draft, O_CLOEXEC);
	bool is_moved;

	if (fd < 0)
		return refuse_inputs(name, error);
	is_moved = privacy_of_inputs(fd, name, error) &&
		   ((journal_copy(journal, fd) && !fsync(fd) && !rename(draft, name)) ||
		    refuse_inputs(name, error));
	close(fd);
	if (!is_moved)
		unlink(draft);
	if (is_moved && journal->is_written) {
		g_free(journal->name);
		journal->name = g_strdup(name);
	}
	return is_moved;
}

static bool save_inputs(struct journal *journal, const char *path, GError **error)
{
	g_autofree char *name = schedule_inputs_path(path);
	struct stat file;

	if (journal->problem)
		return fail(error, "%s", journal->problem->message);
	if (fstat(journal->fd, &file) || !file_is_at(&file, name))
		return move_inputs(journal, name, error);
	return !journal->is_written || !fsync(journal->fd) || refuse_inputs(name, error);
}

/*
 * With no @schedule, does all but the replacing. A symbolic link stays what it is. The old inputs
 * go only once the new schedule is on the disk.
 */
static bool replace(const struct schedule *schedule, const char *path, bool is_secret,
		    GError **error)
{
	g_autofree char *target = realpath(path, NULL) ?: g_strdup(path);
	g_autofree char *draft = file_beside(target, ".ibudget-XXXXXX");
	int fd = mkostemp(draft, O_CLOEXEC);
	bool is_fit;

	if (fd < 0)
		return refuse(path, error);
	if (!is_secret)
		fchmod(fd, mode_for(target));
	is_fit = !is_secret || privacy_of_draft(fd, path, error);
	if (is_fit && schedule) {
		if ((write_to(schedule, fd, true) || refuse(path, error)) &&
		    (!schedule->journal || save_inputs(schedule->journal, path, error)) &&
		    (!rename(draft, target) || refuse(path, error)))
			return true;
		is_fit = false;
	} else {
		close(fd);
	}
	unlink(draft);
	return is_fit;
}

/* With no @schedule, does all but the writing. */
static bool append(const struct schedule *schedule, const char *path, bool is_secret,
		   GError **error)
{
	/* To open a FIFO would wait for its reader, and to close it would end the reader's input. */
	int fd = open(path, O_PATH | O_CLOEXEC);
	bool is_fit;

	if (fd < 0)
		return refuse(path, error);
	is_fit = !is_secret || privacy_of_stream(fd, path, error);
	/* By now @path may lead to another file. */
	if (is_fit && schedule &&
	    !write_to(schedule,
		      open(PROC_PATH(0, "fd/%d", fd), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY),
		      false))
		is_fit = refuse(path, error);
	close(fd);
	return is_fit;
}

/* What is behind /dev/stdout may be a regular file, but is not ours to replace. */
bool schedule_is_stream(const char *path)
{
	struct stat status;

	return !stat(path, &status) &&
	       (!S_ISREG(status.st_mode) || !status.st_nlink || file_named_descriptor(path) >= 0);
}

/* Nothing can stand beside a stream, so it names the file that its inputs are read from, if any. */
bool schedule_save(struct schedule *schedule, const char *path, GError **error)
{
	const struct journal *journal = schedule->journal;
	bool is_stream = schedule_is_stream(path);
	g_autofree char *source = is_stream && journal ? realpath(journal->name ?: "", NULL) : NULL;

	word_list_set(&schedule->inputs_file, source ? (char *[]){ source, NULL } : NULL);
	if (journal && !is_stream)
		schedule_commit_inputs(schedule);
	return (is_stream ? append : replace)(schedule, path, schedule->has_key, error);
}

bool schedule_try_hiding(const char *path, GError **error)
{
	return (schedule_is_stream(path) ? append : replace)(NULL, path, true, error);
}

bool schedule_try_saving(const char *path, GError **error)
{
	struct stat status;

	if (!stat(path, &status) && S_ISDIR(status.st_mode)) {
		errno = EISDIR;
		return refuse(path, error);
	}
	if (access(path, W_OK) && errno != ENOENT)
		return refuse(path, error);
	return schedule_is_stream(path) || replace(NULL, path, false, error);
}
