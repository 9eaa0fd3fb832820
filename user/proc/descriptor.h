/* SPDX-License-Identifier: GPL-2.0 */
/* The descriptors of another process. Nothing here waits for a FUSE server. */
#ifndef IBUDGET_PROC_DESCRIPTOR_H
#define IBUDGET_PROC_DESCRIPTOR_H

#include <ibudget.h>

#include "proc/process.h"

enum descriptor_kind {
	DESCRIPTOR_CLOSED,
	DESCRIPTOR_HIDDEN,
	DESCRIPTOR_FILE, /* or a directory, or a disk */
	DESCRIPTOR_SINK, /* /dev/null or /dev/zero */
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
/* The tool's own descriptor for the socket @fd of @event's thread, or -1. */
int descriptor_borrow_socket(const struct ibudget_event *event, int fd);
/* The type bits of what @path means to the thread, or 0 if that is not known. */
mode_t descriptor_type_at(pid_t tid, int directory, const char *path);

#endif
