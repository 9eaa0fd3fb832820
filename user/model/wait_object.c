// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <unistd.h>

#include "model/call.h"
#include "model/wait_args.h"
#include "model/wait_object.h"
#include "proc/descriptor.h"

#define MOST_LISTED 4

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
