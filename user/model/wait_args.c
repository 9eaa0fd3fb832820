// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <poll.h>

#include "model/call.h"
#include "model/wait_args.h"
#include "proc/descriptor.h"

/* Each of these returns whether it has found them all. */
static bool list_polled(const struct thread *thread, GArray *fds)
{
	const __u64 *args = thread->event.args;
	struct pollfd entry;

	for (unsigned int i = 0; i < (unsigned int)args[1]; i++) {
		if (!memory_read(&thread->memory, args[0] + i * sizeof(entry), &entry,
				 sizeof(entry)))
			return false;
		if (entry.fd >= 0)
			g_array_append_val(fds, entry.fd);
	}
	return true;
}

static bool list_selected(const struct thread *thread, GArray *fds)
{
	const __u64 *args = thread->event.args;

	for (int64_t first = 0; first < (int)args[0]; first += 64) {
		uint64_t wanted = 0, bits;

		for (int set = 1; set <= 3; set++) {
			if (args[set] && !memory_read(&thread->memory, args[set] + first / CHAR_BIT,
						      &bits, sizeof(bits)))
				return false;
			wanted |= args[set] ? bits : 0;
		}
		for (int fd = (int)first; wanted && fd < (int)args[0]; fd++, wanted >>= 1) {
			if (wanted & 1)
				g_array_append_val(fds, fd);
		}
	}
	return true;
}

/* "tfd: FD events: ... ino:INODE ...". The set keeps a file that has since got another number. */
static bool list_watched(const struct ibudget_event *event, GArray *fds)
{
	struct proc_file info __cleanup(procfs_close) =
		procfs_open(PROC_PATH(event->tid, "fdinfo/%d", (int)event->args[0]));
	struct descriptor descriptor;
	bool is_whole = info.file;

	for (const char *line; (line = procfs_find(&info, "tfd:"));) {
		const char *inode = strstr(line, "ino:");
		int fd = (int)strtol(line, NULL, 10);

		descriptor_look(&descriptor, event->tid, fd);
		if (inode && strtoull(inode + strlen("ino:"), NULL, 16) == descriptor.id.inode)
			g_array_append_val(fds, fd);
		else
			is_whole = false;
	}
	return is_whole;
}

GArray *wait_descriptors(const struct thread *thread, bool *is_partial)
{
	enum wait_kind kind = thread_syscall(thread)->wait;
	GArray *fds = array_new(int);

	if (kind == WAIT_EPOLL)
		*is_partial = !list_watched(&thread->event, fds);
	else
		*is_partial = !(kind == WAIT_POLL ? list_polled : list_selected)(thread, fds);
	return fds;
}

mode_t wait_opened_file(const struct thread *thread, char path[PATH_MAX])
{
	bool has_directory = thread_syscall(thread)->flags & SYSCALL_AT;
	const __u64 *args = thread->event.args;
	size_t length = 0;

	/* The page behind its end may not be there. */
	while (length < PATH_MAX - 1 &&
	       memory_read(&thread->memory, args[has_directory] + length, &path[length], 1) &&
	       path[length])
		length++;
	path[length] = '\0';
	return descriptor_type_at(thread->event.tid, has_directory ? (int)args[0] : AT_FDCWD, path);
}
