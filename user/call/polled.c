// SPDX-License-Identifier: GPL-2.0
#include <poll.h>

#include "call/polled.h"
#include "proc/descriptor.h"

#define ENTRIES_AT_ONCE 256

/* Each of these returns whether it has found them all. */
static bool list_polled(const struct call *call, GArray *fds)
{
	struct pollfd entries[ENTRIES_AT_ONCE];
	size_t total = (unsigned int)call->args[1];

	for (size_t first = 0; first < total; first += ENTRIES_AT_ONCE) {
		size_t count = MIN(total - first, ENTRIES_AT_ONCE);

		if (!call_take(call, call->args[0] + first * sizeof(*entries), entries,
			       count * sizeof(*entries)))
			return false;
		for (size_t i = 0; i < count; i++) {
			if (entries[i].fd >= 0)
				g_array_append_val(fds, entries[i].fd);
		}
	}
	return true;
}

static bool list_selected(const struct call *call, GArray *fds)
{
	const __u64 *args = call->args;

	for (int64_t first = 0; first < (int)args[0]; first += 64) {
		uint64_t wanted = 0, bits;

		for (int set = 1; set <= 3; set++) {
			if (args[set] &&
			    !call_take(call, args[set] + first / CHAR_BIT, &bits, sizeof(bits)))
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
GArray *polled_by_set(const struct thread *thread, int set, bool *is_partial)
{
	struct proc_file info __cleanup(procfs_close) =
		procfs_open(PROC_PATH(thread->event.tid, "fdinfo/%d", set));
	GArray *fds = array_new(int);
	struct descriptor descriptor;

	*is_partial = !info.file;
	for (const char *line; (line = procfs_find(&info, "tfd:"));) {
		const char *inode = strstr(line, "ino:");
		int fd = (int)strtol(line, NULL, 10);

		descriptor_look(&descriptor, thread->event.tid, fd);
		if (inode && strtoull(inode + strlen("ino:"), NULL, 16) == descriptor.id.inode)
			g_array_append_val(fds, fd);
		else
			*is_partial = true;
	}
	return fds;
}

GArray *polled_by_call(const struct call *call, bool *is_partial)
{
	enum wait_kind kind = call->syscall->wait;
	GArray *fds;

	if (kind == WAIT_EPOLL)
		return polled_by_set(call->thread, call_fd(call, 0), is_partial);
	fds = array_new(int);
	*is_partial = !(kind == WAIT_POLL ? list_polled : list_selected)(call, fds);
	return fds;
}
