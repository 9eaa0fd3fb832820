// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "format/privacy.h"
#include "os/procfs.h"

#define OWNERS_RIGHTS 0700
#define OTHERS_RIGHTS 0077
#define OTHERS_READ 0044
#define OTHERS_SEARCH 0011

enum company {
	COMPANY_NONE,
	COMPANY_SOME, /* the file is open somewhere else */
	COMPANY_UNKNOWN,
};

/* Some file systems accept any mode and keep none, so only a second look tells. */
static bool can_close(const char *link)
{
	struct stat file;

	if (!stat(link, &file) && (file.st_mode & OTHERS_RIGHTS))
		chmod(link, file.st_mode & OWNERS_RIGHTS);
	return !stat(link, &file) && !(file.st_mode & OTHERS_RIGHTS);
}

bool privacy_of_inputs(int fd, const char *path, GError **error)
{
	return can_close(PROC_PATH(0, "fd/%d", fd)) ||
	       fail(error,
		    "cannot close '%s' to other users, and it would hold the program's input; choose a file on another file system, or add --max-input 0",
		    path);
}

static bool close_to_others(const char *link, const char *path, GError **error)
{
	return can_close(link) ||
	       fail(error,
		    "cannot close '%s' to other users, and it would hold the key of the program's random bytes; choose a file of your own on another file system, or record with --seed",
		    path);
}

bool privacy_of_draft(int fd, const char *path, GError **error)
{
	return close_to_others(PROC_PATH(0, "fd/%d", fd), path, error);
}

/* Such a file has never had a name. All of them are on one device. */
static bool is_memfd(const struct stat *file)
{
	int fd = memfd_create("ibudget", MFD_CLOEXEC);
	struct stat sample;
	bool is_one = !fstat(fd, &sample) && sample.st_dev == file->st_dev;

	close(fd);
	return is_one;
}

static bool is_in_private_directory(const char *link, const struct stat *file)
{
	g_autofree char *path = file->st_nlink == 1 ? realpath(link, NULL) : NULL;
	bool is_private = false;
	struct stat directory;

	for (char *slash; path && !is_private && (slash = strrchr(path, '/'));) {
		*slash = '\0';
		is_private = !stat(path, &directory) && directory.st_uid == file->st_uid &&
			     !(directory.st_mode & OTHERS_SEARCH);
	}
	return is_private;
}

/* These give a lease only if their server has given them one. */
static bool is_remote(int fd)
{
	struct statfs system;

	return !fstatfs(fd, &system) &&
	       (system.f_type == NFS_SUPER_MAGIC || system.f_type == CIFS_SUPER_MAGIC ||
		system.f_type == SMB2_SUPER_MAGIC);
}

/* The kernel gives a write lease only on a file that has been opened just once. */
static enum company try_lease(int fd)
{
	int old_signal = fcntl(fd, F_GETSIG), error;

	/* Whoever opens the file meanwhile sends the holder a signal. This one is ignored. */
	if (fcntl(fd, F_SETSIG, SIGURG))
		return COMPANY_UNKNOWN;
	error = fcntl(fd, F_SETLEASE, F_WRLCK) ? errno : 0;
	if (!error)
		fcntl(fd, F_SETLEASE, F_UNLCK);
	fcntl(fd, F_SETSIG, old_signal);
	if (!error)
		return COMPANY_NONE;
	return error == EAGAIN && !is_remote(fd) ? COMPANY_SOME : COMPANY_UNKNOWN;
}

/* To open it anew would count too, so this takes the descriptor that the tool was given. */
static enum company company_in_file(const struct stat *file)
{
	DIR *descriptors = opendir(PROC_PATH(0, "fd"));
	enum company company = COMPANY_UNKNOWN;
	struct dirent *entry;
	struct stat other;

	if (!descriptors)
		return company;
	while (company == COMPANY_UNKNOWN && (entry = readdir(descriptors))) {
		if (!fstatat(dirfd(descriptors), entry->d_name, &other, 0) &&
		    file_is_same(&other, file))
			company = try_lease((int)strtol(entry->d_name, NULL, 10));
	}
	closedir(descriptors);
	return company;
}

/* A FIFO tells whether it has a reader, but not whose. One that is found here gets an end of file. */
static enum company company_in_fifo(const char *link)
{
	int fd = open(link, O_WRONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return errno == ENXIO ? COMPANY_NONE : COMPANY_UNKNOWN;
	close(fd);
	return COMPANY_SOME;
}

/* A pipe is its maker's, who has handed it to us, as through sudo. Anyone can make a FIFO. */
static bool is_anothers_fifo(const char *link, const struct stat *file)
{
	struct statfs system;

	return file->st_uid != geteuid() &&
	       (statfs(link, &system) || system.f_type != PIPEFS_MAGIC);
}

/* @file is as it was before it was closed to others. */
static bool rule_out_readers(const char *link, const struct stat *file, const char *path,
			     GError **error)
{
	bool was_private = !(file->st_mode & OTHERS_READ) || is_in_private_directory(link, file);
	enum company company;

	if (S_ISFIFO(file->st_mode)) {
		if (!is_anothers_fifo(link, file) &&
		    (was_private || company_in_fifo(link) == COMPANY_NONE))
			return true;
		return fail(
			error,
			"the reader of '%s' may be another user, and would get the key of the program's random bytes; make a new FIFO with mkfifo -m 600, or record with --seed",
			path);
	}
	company = is_memfd(file) ? COMPANY_NONE : company_in_file(file);
	if (company == COMPANY_NONE || (company == COMPANY_UNKNOWN && was_private))
		return true;
	return fail(
		error,
		"the file behind '%s' %s, where another user could read the key of the program's random bytes; give the file's own name, which gets a new file, or record with --seed",
		path, company == COMPANY_SOME ? "is also open elsewhere" : "may be open elsewhere");
}

bool privacy_of_stream(int fd, const char *path, GError **error)
{
	/* Once it is closed, whoever opens it is its owner, and must not cost a recording. */
	static struct stat vouched_for;
	struct stat file = { 0 };
	/* Most calls take no O_PATH descriptor. */
	const char *link = PROC_PATH(0, "fd/%d", fd);

	/* Anyone may read what goes to a terminal or another device: the user has chosen that. */
	if (!fstat(fd, &file) && !S_ISREG(file.st_mode) && !S_ISFIFO(file.st_mode))
		return true;
	if (file_is_same(&file, &vouched_for) && !(file.st_mode & OTHERS_RIGHTS))
		return true;
	if (close_to_others(link, path, error) && rule_out_readers(link, &file, path, error)) {
		vouched_for = file;
		return true;
	}
	/* Or the next try would take it for a private one. */
	chmod(link, file.st_mode & ALLPERMS);
	return false;
}
