/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tool's two processes in a pid namespace. Neither is counted, or holds a descriptor of the tool's.
 *
 *   init, id 1    mounts /proc, has orphans reaped, and lives as long as any other process there
 *     the parent  tells how the first process has ended, and keeps its zombie until the tool is done
 *       the first process
 *
 * All three send notes to the tool, over one socket.
 */
#ifndef IBUDGET_TARGET_INIT_H
#define IBUDGET_TARGET_INIT_H

#include <signal.h>

#include "base/util.h"

struct init_plan {
	pid_t first_pid;
	/* The work of the first process. It returns the status to exit with, if at all. */
	int (*become)(void *context);
	void *context;
	/* The tool is told when the first process stops, and if the tool dies, so does everything. */
	bool is_job;
};

/* How the tool was, in front of the clone(). */
struct init_origin {
	bool has_left_user_ns;
	uid_t uid;
	gid_t gid;
	uint64_t capabilities;
	sigset_t mask;
};

struct init_note {
	enum {
		NOTE_NONE, /* no process is left to send one */
		NOTE_READY, /* from init */
		NOTE_BORN, /* from the first process, which then waits for a byte */
		NOTE_STOPPED, /* with the signal */
		NOTE_ENDED, /* with the wait status */
		NOTE_LINGERING, /* the parent has gone, and init stays for what is left */
		/* These have an errno. */
		NOTE_NO_NAMESPACE,
		NOTE_NO_MAP,
		NOTE_NO_PROC,
		NOTE_NO_ID,
		NOTE_NO_PROCESS,
	} kind;
	int number;
};

/* For the new process, with every signal blocked. Returns the status to exit with. */
int init_run(const struct init_plan *plan, const struct init_origin *origin, int channel);
/* Says which id the caller's pid namespace has given out last. Sets errno. */
bool init_set_last_pid(pid_t pid);

#endif
