// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/call.h"
#include "model/wait_args.h"
#include "proc/descriptor.h"

#define MOST_LISTED 4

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

/* In the form of a struct syscall's. */
static const char *const objects[WAIT_EPOLL + 1] = {
	[WAIT_SLEEP] = "the end of its sleep",
	[WAIT_SIGNAL] = "a signal",
	[WAIT_CHILD] = "a child process",
	[WAIT_VFORK] = "its child to exec",
	[WAIT_INPUT] = "input on descriptor %0",
	[WAIT_OUTPUT] = "room in descriptor %0",
	[WAIT_FILE] = "an operation on descriptor %0",
	[WAIT_FILE_SYSTEM] = "a file system",
};

/* "pipe", "signalfd" or "/dev/tty" */
static void append_file(GString *text, pid_t tid, int fd)
{
	struct descriptor descriptor;
	const char *name = descriptor.link;

	descriptor_look(&descriptor, tid, fd);
	switch (descriptor.kind) {
	case DESCRIPTOR_CLOSED:
		g_string_append(text, "closed since");
		break;
	case DESCRIPTOR_FIFO:
		g_string_append_printf(text, "the FIFO %s", name);
		break;
	case DESCRIPTOR_PIPE:
	case DESCRIPTOR_SOCKET:
		g_string_append_len(text, name, strcspn(name, ":"));
		break;
	case DESCRIPTOR_EVENTFD:
	case DESCRIPTOR_ANONYMOUS:
		name += strcspn(name, ":");
		name += strspn(name, ":[");
		g_string_append_len(text, name, strcspn(name, "]"));
		break;
	default:
		g_string_append(text, *name ? name : "hidden");
	}
}

/* "3 (pipe)" */
static void append_fd(GString *text, pid_t tid, int fd)
{
	g_string_append_printf(text, "%d (", fd);
	append_file(text, tid, fd);
	g_string_append_c(text, ')');
}

static void append_words(GString *text, const char *words, const struct ibudget_event *event)
{
	for (; *words; words++) {
		char mark = *words;
		int arg = strchr("#@%", mark) ? (int)event->args[*++words - '0'] : 0;

		if (mark == '#')
			g_string_append_printf(text, "%d", arg);
		else if (mark == '@')
			append_file(text, event->tid, arg);
		else if (mark == '%')
			append_fd(text, event->tid, arg);
		else
			g_string_append_c(text, mark);
	}
}

static void append_descriptors(GString *text, const struct thread *thread, bool has_timeout)
{
	bool is_partial;
	g_autoptr(GArray) fds = wait_descriptors(thread, &is_partial);

	if (!fds->len && !is_partial && thread_syscall(thread)->wait != WAIT_EPOLL)
		g_string_append(text, objects[has_timeout ? WAIT_SLEEP : WAIT_SIGNAL]);
	else
		g_string_append(text, "one of its descriptors");
	for (size_t i = 0; i < MIN(fds->len, MOST_LISTED); i++) {
		g_string_append(text, i ? ", " : ": ");
		append_fd(text, thread->event.tid, g_array_index(fds, int, i));
	}
	if (fds->len > MOST_LISTED)
		g_string_append_printf(text, " and %u more", fds->len - MOST_LISTED);
}

char *wait_name_object(const struct thread *thread, bool has_timeout)
{
	const struct syscall *syscall = thread_syscall(thread);
	const char *words = syscall->object ?: objects[syscall->wait];
	GString *text = g_string_new(NULL);
	char path[PATH_MAX];

	if (words)
		append_words(text, words, &thread->event);
	else if (syscall->wait >= WAIT_POLL)
		append_descriptors(text, thread, has_timeout);
	else if (syscall->wait != WAIT_OPEN)
		g_string_printf(text,
				"the kernel, in a system call that seldom waits (number %lld)",
				thread->event.detail);
	else if (S_ISFIFO(wait_opened_file(thread, path)))
		g_string_printf(text, "the other end of the FIFO %s", path);
	else
		g_string_printf(text, "%s to open", path);
	return g_string_free(text, false);
}
