// SPDX-License-Identifier: GPL-2.0
/* Replaces the file of a schedule, whole or not at all. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "message.h"
#include "schedule.h"
#include "text.h"

static char *refusal(const char *path)
{
	return text_format("cannot write the schedule to '%s': %s; choose another file", path,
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
static char *replace(const struct schedule *schedule, const char *path)
{
	char *target = realpath(path, NULL) ?: must(strdup(path));
	char *draft = text_format("%.*s.ibudget-XXXXXX", (int)(basename(target) - target), target);
	int fd = mkostemp(draft, O_CLOEXEC);
	char *problem = NULL;

	if (fd >= 0)
		fchmod(fd, mode_for(target));
	if (fd < 0 ||
	    (schedule ? !write_to(schedule, fd, true) || rename(draft, target) : close(fd)))
		problem = refusal(path);
	if (fd >= 0 && (problem || !schedule))
		unlink(draft);
	free(draft);
	free(target);
	return problem;
}

bool schedule_is_stream(const char *path)
{
	struct stat status;

	/* /dev/stdout may be a regular file, but is not ours to replace. */
	return !stat(path, &status) && (!S_ISREG(status.st_mode) || !status.st_nlink ||
					!strncmp(path, "/dev/std", strlen("/dev/std")));
}

char *schedule_save(const struct schedule *schedule, const char *path)
{
	if (!schedule_is_stream(path))
		return replace(schedule, path);
	return write_to(schedule, open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY), false) ?
		       NULL :
		       refusal(path);
}

char *schedule_try_saving(const char *path)
{
	struct stat status;

	if (!stat(path, &status) && S_ISDIR(status.st_mode)) {
		errno = EISDIR;
		return refusal(path);
	}
	if (access(path, W_OK) && errno != ENOENT)
		return refusal(path);
	return schedule_is_stream(path) ? NULL : replace(NULL, path);
}
