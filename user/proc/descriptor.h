/* SPDX-License-Identifier: GPL-2.0 */
/* The descriptors of another process. Nothing here waits for a FUSE server. */
#ifndef IBUDGET_PROC_DESCRIPTOR_H
#define IBUDGET_PROC_DESCRIPTOR_H

#include <unistd.h>

#include "proc/process.h"

enum descriptor_kind {
	DESCRIPTOR_CLOSED,
	DESCRIPTOR_HIDDEN,
	DESCRIPTOR_FILE, /* or a directory, or a disk */
	DESCRIPTOR_SINK, /* /dev/null or /dev/zero */
	DESCRIPTOR_RANDOM,
	DESCRIPTOR_DEVICE,
	DESCRIPTOR_FIFO,
	DESCRIPTOR_PIPE,
	DESCRIPTOR_SOCKET,
	DESCRIPTOR_EVENTFD,
	DESCRIPTOR_ANONYMOUS, /* any other with no inode of its own: a signalfd, a timerfd, ... */
};

struct descriptor {
	enum descriptor_kind kind;
	struct file_id id;
	bool is_unlinked; /* a regular file with no name */
	char link[PATH_MAX]; /* as /proc shows it */
};

void descriptor_look(struct descriptor *descriptor, pid_t tid, int fd);

/* "pipe", "signalfd" or "/dev/tty". The caller frees it. */
char *descriptor_name(const struct descriptor *descriptor);
/* Tells open files apart as far as /proc can: all eventfds have one inode, but a number each. */
struct file_id descriptor_identity(const struct descriptor *descriptor, pid_t tid, int fd);
/* The type bits of what @path means to the thread, or 0 if that is not known. */
mode_t descriptor_type_at(pid_t tid, int directory, const char *path);

/* The same for a path from its root. This is quicker, but may wait for a file system. */
mode_t descriptor_type_of(pid_t tid, const char *full);

/* For __cleanup(). */
static inline void descriptor_close(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

#endif
