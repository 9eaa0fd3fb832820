// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <mntent.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "proc/descriptor.h"

#define DEV_NULL makedev(1, 3)
#define DEV_ZERO makedev(1, 5)
#define DEV_RANDOM makedev(1, 8)
#define DEV_URANDOM makedev(1, 9)
#define EVENTFD_DEVICE ((dev_t)-2)

/* The server of a FUSE file may be a thread that is held, so it must not be asked. */
static bool stat_cached(int directory, const char *path, struct statx *file)
{
	return !statx(directory, path, AT_STATX_DONT_SYNC | AT_EMPTY_PATH,
		      STATX_TYPE | STATX_INO | STATX_NLINK, file);
}

static enum descriptor_kind kind_of(const struct statx *file, const char *link)
{
	dev_t device = makedev(file->stx_rdev_major, file->stx_rdev_minor);

	if (!strcmp(link, "anon_inode:[eventfd]"))
		return DESCRIPTOR_EVENTFD;
	if (S_ISSOCK(file->stx_mode))
		return DESCRIPTOR_SOCKET;
	if (S_ISFIFO(file->stx_mode))
		return *link == '/' ? DESCRIPTOR_FIFO : DESCRIPTOR_PIPE;
	if (S_ISCHR(file->stx_mode) && (device == DEV_RANDOM || device == DEV_URANDOM))
		return DESCRIPTOR_RANDOM;
	if (S_ISCHR(file->stx_mode))
		return device == DEV_NULL || device == DEV_ZERO ? DESCRIPTOR_SINK :
								  DESCRIPTOR_DEVICE;
	return *link == '/' ? DESCRIPTOR_FILE : DESCRIPTOR_ANONYMOUS;
}

void descriptor_look(struct descriptor *descriptor, pid_t tid, int fd)
{
	const char *path = PROC_PATH(tid, "fd/%d", fd);
	ssize_t length = readlink(path, descriptor->link, sizeof(descriptor->link) - 1);
	struct statx file = { 0 };

	if (length < 0)
		descriptor->kind = errno == ENOENT ? DESCRIPTOR_CLOSED : DESCRIPTOR_HIDDEN;
	descriptor->link[length < 0 ? 0 : length] = '\0';
	if (length >= 0)
		descriptor->kind = stat_cached(AT_FDCWD, path, &file) ?
					   kind_of(&file, descriptor->link) :
					   DESCRIPTOR_HIDDEN;
	descriptor->is_unlinked = descriptor->kind == DESCRIPTOR_FILE && !file.stx_nlink;
	descriptor->id =
		(struct file_id){ makedev(file.stx_dev_major, file.stx_dev_minor), file.stx_ino };
}

char *descriptor_name(const struct descriptor *descriptor)
{
	const char *name = descriptor->link;

	switch (descriptor->kind) {
	case DESCRIPTOR_CLOSED:
		return g_strdup("closed since");
	case DESCRIPTOR_FIFO:
		return g_strconcat("the FIFO ", name, NULL);
	case DESCRIPTOR_PIPE:
	case DESCRIPTOR_SOCKET:
		return g_strndup(name, strcspn(name, ":"));
	case DESCRIPTOR_EVENTFD:
	case DESCRIPTOR_ANONYMOUS:
		name += strcspn(name, ":");
		name += strspn(name, ":[");
		return g_strndup(name, strcspn(name, "]"));
	default:
		return g_strdup(*name ? name : "hidden");
	}
}

struct file_id descriptor_identity(const struct descriptor *descriptor, pid_t tid, int fd)
{
	if (descriptor->kind != DESCRIPTOR_EVENTFD)
		return descriptor->id;
	return (struct file_id){ EVENTFD_DEVICE, procfs_number(PROC_PATH(tid, "fdinfo/%d", fd),
							       "eventfd-id:", 10) };
}

static int open_start(pid_t tid, int directory, const char *path)
{
	const char *name = *path == '/' ? "root" : "cwd";
	bool is_named = *path == '/' || directory == AT_FDCWD;

	return open(is_named ? PROC_PATH(tid, "%s", name) : PROC_PATH(tid, "fd/%d", directory),
		    O_PATH | O_CLOEXEC);
}

static bool may_meet_fuse(pid_t tid)
{
	struct proc_file mounts __cleanup(procfs_close) = procfs_open(PROC_PATH(tid, "mounts"));
	const struct mntent *mount;
	bool is_found = !mounts.file;

	while (!is_found && (mount = getmntent(mounts.file)))
		is_found = g_str_has_prefix(mount->mnt_type, "fuse") &&
			   strcmp(mount->mnt_type, "fusectl") != 0;
	return is_found;
}

mode_t descriptor_type_of(pid_t tid, const char *full)
{
	g_autofree char *path = g_strconcat(PROC_PATH(tid, "root"), full, NULL);
	struct statx file;

	return stat_cached(AT_FDCWD, path, &file) ? file.stx_mode & S_IFMT : 0;
}

mode_t descriptor_type_at(pid_t tid, int directory, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = (may_meet_fuse(tid) ? RESOLVE_CACHED : 0) |
					   (*path == '/' ? RESOLVE_IN_ROOT : 0) };
	int start = open_start(tid, directory, path);
	int found = start < 0 ? -1 : (int)syscall(SYS_openat2, start, path, &how, sizeof(how));
	struct statx file;
	mode_t type = found >= 0 && stat_cached(found, "", &file) ? file.stx_mode & S_IFMT : 0;

	if (found >= 0)
		close(found);
	if (start >= 0)
		close(start);
	return type;
}
