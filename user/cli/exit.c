// SPDX-License-Identifier: GPL-2.0
#include <jansson.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/exit.h"

#define ERASE_TO_END "\033[K"
/* Busy work has from one to two of these to finish in, once the tool has been asked to end. */
#define WATCH_MS 200

struct signals tool_signals;
static struct target *guarded;
static bool shows_progress;

static struct {
	unsigned int depth;
	pthread_t watcher;
	int done; /* an eventfd, or -1 with no watcher */
} busy;

static void print(const char *text, const char *ending)
{
	g_autofree char *line = text_for_terminal(text);

	if (shows_progress)
		fputs(ERASE_TO_END, stderr);
	if (*text)
		fprintf(stderr, "ibudget: %s%s", line, ending);
	shows_progress = *text && *ending == '\r';
}

static void unblock(int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

void exit_at_broken_pipe(void)
{
	unblock(SIGPIPE);
}

void exit_with(int status)
{
	if (status == ERROR_SIGNALLED + SIGINT && signals_would_end(&tool_signals, SIGINT)) {
		/* One that has not been read is pending already. */
		if (tool_signals.saw_ctrl_c)
			raise(SIGINT);
		unblock(SIGINT);
	}
	exit(status);
}

void exit_guard(struct target *target)
{
	guarded = target;
}

static _Noreturn void abort_with(int status)
{
	if (guarded)
		target_abort(guarded);
	exit_with(status);
}

void quit(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print(g_strdup_vprintf(format, arguments), "\n");
	va_end(arguments);
	abort_with(ERROR_FAILED);
}

void quit_if(const GError *error)
{
	if (!error)
		return;
	log_at(error->code > ERROR_SIGNALLED ? LOG_INFO : LOG_WARNING, "%s", error->message);
	abort_with(error_is_fatal(error) ? error->code : ERROR_FAILED);
}

static int pending_request_to_end(void)
{
	static const int requests[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		if (sigismember(&pending, requests[i]) &&
		    signals_would_end(&tool_signals, requests[i]))
			return requests[i];
	}
	return 0;
}

/* The signal stays pending, so that after short work it takes its usual way. */
static void *watch(void *unused)
{
	struct pollfd done = { .fd = busy.done, .events = POLLIN };

	for (int number = 0; poll(&done, 1, WATCH_MS) <= 0; number = pending_request_to_end()) {
		if (!number)
			continue;
		log_warn("interrupted by SIG%s while reading symbols", sigabbrev_np(number));
		abort_with(ERROR_SIGNALLED + number);
	}
	return unused;
}

/* A thread, since one call of libdw's can take many seconds. Without one, the signal just waits. */
static void note_busy(bool begins)
{
	if (begins && !busy.depth++) {
		busy.done = tool_signals.are_taken ? eventfd(0, EFD_CLOEXEC) : -1;
		if (busy.done >= 0 && pthread_create(&busy.watcher, NULL, watch, NULL)) {
			close(busy.done);
			busy.done = -1;
		}
	} else if (!begins && !--busy.depth && busy.done >= 0) {
		eventfd_write(busy.done, 1);
		pthread_join(busy.watcher, NULL);
		close(busy.done);
	}
}

/* GLib would die of SIGTRAP, whose status is a budget's. Its own errors are for want of memory. */
static void take_log(const char *domain, GLogLevelFlags level, const char *text,
		     void *context __always_unused)
{
	if (level & G_LOG_LEVEL_ERROR) {
		fprintf(stderr, "ibudget: %s\n", domain ? OUT_OF_MEMORY : text);
		abort_with(ERROR_FAILED);
	}
	if (level & LOG_BUSY)
		note_busy(*text);
	else if (!(level & LOG_PROGRESS))
		print(text, "\n");
	else if (!*text || tcgetpgrp(STDERR_FILENO) == getpgrp())
		print(text, "\r");
}

void exit_prepare(void)
{
	g_log_set_default_handler(take_log, NULL);
	json_set_alloc_funcs(g_malloc, g_free);
}
