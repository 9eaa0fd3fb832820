// SPDX-License-Identifier: GPL-2.0
/*
 * scheduler QUANTUM CMD...: run a program's threads one at a time, in turns of QUANTUM instructions.
 *
 *   cc scheduler.c -o scheduler $(pkg-config --cflags --libs ibudget)
 */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ibudget.h>

#define MAX_THREADS 1024
#define FLAGS (IBUDGET_F_HOLD | IBUDGET_F_FOLLOW | IBUDGET_F_TURNS)

static struct ibudget *handle;
/* By thread number, which starts at 1. */
static bool runnable[MAX_THREADS + 1];
static unsigned int born, ended;

static void check(int result, const char *what)
{
	errno = -result;
	if (result < 0)
		err(EXIT_FAILURE, "%s", what);
}

/* Only when every thread is held, blocked or dead is it known which can run. */
static void await_quiet(void)
{
	struct ibudget_event event = IBUDGET_EVENT_INIT;

	do {
		check(ibudget_next_event(handle, &event, -1), "wait");
		if (event.threads > MAX_THREADS || event.type == IBUDGET_EVENT_MISSED)
			errx(EXIT_FAILURE, "too many threads");
		born = event.threads;
		runnable[event.thread] = event.flags & IBUDGET_E_HELD;
		ended += !!(event.flags & IBUDGET_E_RELEASED);
	} while (event.type != IBUDGET_EVENT_QUIET || !born);
}

/* The policy: round robin. Returns 0 if all are blocked. */
static unsigned int choose(unsigned int last)
{
	for (unsigned int i = 0; i < born; i++) {
		if (runnable[(last + i) % born + 1])
			return (last + i) % born + 1;
	}
	return 0;
}

int main(int argc, char **argv)
{
	struct ibudget_request request = IBUDGET_REQUEST(.flags = FLAGS);
	unsigned long quantum = argc > 2 ? strtoul(argv[1], NULL, 10) : 0, turns = 0;
	int status;

	if (!quantum)
		errx(EXIT_FAILURE, "usage: scheduler QUANTUM CMD...");
	check(ibudget_open(&handle), IBUDGET_DEVICE);
	if (!fork()) {
		check(ibudget_arm(handle, &request), "arm");
		execvp(argv[2], argv + 2);
		err(EXIT_FAILURE, "%s", argv[2]);
	}
	request.count = quantum;
	for (await_quiet(); ended < born; await_quiet()) {
		request.thread = choose(request.thread);
		if (request.thread) {
			check(ibudget_rearm(handle, &request), "give a turn");
			turns++;
		}
	}
	wait(&status);
	fprintf(stderr, "%u threads took %lu turns\n", born, turns);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
