/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Signals to the tool, and its one way to wait. It takes signals from a descriptor, and passes them
 * on to its child.
 */
#ifndef IBUDGET_TARGET_SIGNALS_H
#define IBUDGET_TARGET_SIGNALS_H

#include <poll.h>

#include "base/util.h"

/* A process has one. Start with it zeroed. */
struct signals {
	bool are_taken;
	int fd;
	sigset_t original_mask;
	sighandler_t original_sigchld;
	bool saw_ctrl_c;
	bool is_asked_to_end; /* by anyone, the child too */
	int interruption; /* the latest from outside that asks a program to end, or 0 */
	int fatal; /* one that would have ended the tool, and had no child to decide what it means */
	/* While the child is the first process of a pid namespace, and not the tool's own: its id there. */
	pid_t inner_pid;
};

/* Due before fork(). Harmless a second time. */
bool signals_take_over(struct signals *signals, GError **error);
/* Puts back the mask and the dispositions that the tool was started with. */
void signals_give_back(struct signals *signals);
/*
 * As poll(), for two @sources, in which a negative descriptor stands for none. A signal ends the wait
 * too, and counts as one that is ready. It is passed on to @child, unless that is 0.
 */
int signals_poll(struct signals *signals, pid_t child, struct pollfd sources[2], int timeout_ms);
/* Forwards signals until @child ends, and returns its exit status as a shell gives it. */
int signals_wait_for(struct signals *signals, pid_t child);
/* Would @number end the tool, had it not taken its signals over? */
bool signals_would_end(const struct signals *signals, int number);

/* As a shell gives it. */
int exit_status_of(int wait_status);
/* Has @child, if that is not 0, yet to end? It is not waited for. */
bool child_is_alive(pid_t child);

#endif
