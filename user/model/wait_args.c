// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>

#include "call/paths.h"
#include "call/polled.h"
#include "model/wait_args.h"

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
	[WAIT_LOCK] = "a file lock on @0",
	[WAIT_FILE_SYSTEM] = "a file system",
};

struct words {
	GString *text;
	const struct channels *channels;
	const struct thread *thread;
};

/* A replay may have only a placeholder there. */
static void append_file(const struct words *words, int fd)
{
	const struct channel *channel = channel_of(words->channels, words->thread, fd);
	g_autofree char *name = NULL;
	struct descriptor descriptor;

	descriptor_look(&descriptor, words->thread->event.tid, fd);
	name = descriptor_name(&descriptor);
	g_string_append(words->text, channel && channel->name ? channel->name : name);
}

/* "3 (pipe)" */
static void append_fd(const struct words *words, int fd)
{
	g_string_append_printf(words->text, "%d (", fd);
	append_file(words, fd);
	g_string_append_c(words->text, ')');
}

static void append_pattern(const struct words *words, const char *pattern)
{
	for (; *pattern; pattern++) {
		char mark = *pattern;
		int arg =
			strchr("#@%", mark) ? (int)words->thread->event.args[*++pattern - '0'] : 0;

		if (mark == '#')
			g_string_append_printf(words->text, "%d", arg);
		else if (mark == '@')
			append_file(words, arg);
		else if (mark == '%')
			append_fd(words, arg);
		else
			g_string_append_c(words->text, mark);
	}
}

static int compare_ints(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

/* In a replay the kernel is not told what a set with input is to watch. */
static GArray *list_descriptors(const struct words *words, const struct call *call,
				bool *is_partial)
{
	const struct channel *set = channel_of(words->channels, call->thread, call_fd(call, 0));
	struct descriptor member;
	GArray *fds;

	if (call->syscall->wait != WAIT_EPOLL || !set || set->kind != CHANNEL_MIXED)
		return polled_by_call(call, is_partial);
	*is_partial = false;
	fds = array_new(int);
	table_for_each(key, same, set->members) {
		int fd = GPOINTER_TO_INT(key) - 1;

		descriptor_look(&member, call->thread->event.tid, fd);
		if (member.kind != DESCRIPTOR_CLOSED)
			g_array_append_val(fds, fd);
	}
	return fds;
}

static void append_descriptors(const struct words *words, const struct call *call, bool has_timeout)
{
	bool is_partial, is_set = call->syscall->wait == WAIT_EPOLL;
	g_autoptr(GArray) fds = list_descriptors(words, call, &is_partial);

	if (is_set)
		g_array_sort(fds, compare_ints);
	if (!fds->len && !is_partial && !is_set)
		g_string_append(words->text, objects[has_timeout ? WAIT_SLEEP : WAIT_SIGNAL]);
	else
		g_string_append(words->text, "one of its descriptors");
	for (size_t i = 0; i < MIN(fds->len, MOST_LISTED); i++) {
		g_string_append(words->text, i ? ", " : ": ");
		append_fd(words, g_array_index(fds, int, i));
	}
	if (fds->len > MOST_LISTED)
		g_string_append_printf(words->text, " and %u more", fds->len - MOST_LISTED);
}

static void append_opened(const struct words *words, const struct call *call)
{
	struct path path;

	path_of(call, 0, &path);
	if (S_ISFIFO(descriptor_type_at(call->thread->event.tid, path.directory, path.text)))
		g_string_printf(words->text, "the other end of the FIFO %s", path.text);
	else
		g_string_printf(words->text, "%s to open", path.text);
}

char *wait_name_object(const struct channels *channels, const struct thread *thread,
		       bool has_timeout)
{
	struct words words = { g_string_new(NULL), channels, thread };
	struct call call = call_of(thread, NULL);
	const char *pattern = call.syscall->object ?: objects[call.syscall->wait];

	if (call.syscall->wait == WAIT_HALT && process_state(thread->event.tid) == 't')
		pattern = "its tracer";
	if (pattern)
		append_pattern(&words, pattern);
	else if (call.syscall->wait >= WAIT_POLL)
		append_descriptors(&words, &call, has_timeout);
	else if (call.syscall->wait == WAIT_OPEN)
		append_opened(&words, &call);
	else
		g_string_printf(words.text,
				"the kernel, in a system call that seldom waits (number %ld)",
				call.nr);
	return g_string_free(words.text, false);
}
