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

/* With no @schedule, does all but the replacing. A symbolic link stays what it is. */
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
		if (write_to(schedule, fd, true) && !rename(draft, target))
			return true;
		is_fit = refuse(path, error);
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

bool schedule_save(const struct schedule *schedule, const char *path, GError **error)
{
	return (schedule_is_stream(path) ? append : replace)(schedule, path, schedule->has_key,
							     error);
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
