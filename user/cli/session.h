/* SPDX-License-Identifier: GPL-2.0 */
/* One run of a launched or attached program: its threads' events, and its end. */
#ifndef IBUDGET_CLI_SESSION_H
#define IBUDGET_CLI_SESSION_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include <ibudget.h>

#include "calibration/calibrate.h"
#include "options.h"

struct session {
	const struct options *options;
	struct ibudget *handle;
	int signal_fd;
	int fatal_signal; /* ends the tool once no event is left to read */
	pid_t child; /* 0 when attached */
	bool must_step; /* and the user has yet to be told */
	enum ibudget_engine engine; /* the user's choice, unless the counter cannot be trusted */
	struct calibration calibration;
	unsigned int nr_threads; /* created so far, though some may have yet to be heard of */
	unsigned int nr_released;
};

/*
 * There is one session in a process. If the tool fails, it takes a launched program with it. This
 * calibrates the counter, unless that is cached, and keeps the tool to the cores that have one.
 */
void session_open(struct session *session, const struct options *options);

/* Requests that hold a thread at its stop and at each execve. The first does not count. */
struct ibudget_request session_follow_request(void);
struct ibudget_request session_count_request(struct session *session, uint64_t total);

/* Arms T1. A launched one arrives held at IBUDGET_EVENT_EXEC; an attached one runs on. */
void session_start(struct session *session, const struct ibudget_request *request);
/*
 * Returns false after @timeout_ms (-1: never). Meanwhile signals go on to the program. A launched
 * program is pinned before its IBUDGET_EVENT_EXEC is returned.
 */
bool session_next(struct session *session, struct ibudget_event *event, int timeout_ms);
/* Does nothing to a thread that has just died, whose last event is still to come. */
void session_resume(struct session *session, unsigned int thread,
		    const struct ibudget_request *request);
void session_release(struct session *session, unsigned int thread);

/* Kills the process @pid and the launched program, and waits for the latter. */
void session_kill(const struct session *session, pid_t pid);
/* Says once, if it is so, that @request will be stepped for want of a counter. */
void session_announce_stepping(struct session *session, const struct ibudget_request *request);
/* Releases every thread, and leaves the program to itself. */
void session_close(struct session *session);
/* After session_close(): the launched program's exit status as a shell gives it; 0 if attached. */
int session_wait(const struct session *session);
int exit_status_of(int wait_status);

#endif
