/* SPDX-License-Identifier: GPL-2.0 */
/* Handing a thread over to a debugger, exactly where it is held. */
#ifndef IBUDGET_CLI_HANDOVER_H
#define IBUDGET_CLI_HANDOVER_H

#include <ibudget.h>

#include "session.h"

/* Stops the process of the thread that is held at @stop, and closes the session. */
void handover_stop(struct session *session, const struct ibudget_event *stop);
/* Lets a process that is stopped outlive the tool. */
void handover_outlive(pid_t pid);
/* Runs gdb on the stopped process, and lets the process go on when gdb has ended. */
void handover_to_gdb(const struct session *session, const struct ibudget_event *stop);
/* @arguments is a piece of shell. */
_Noreturn void handover_become_gdb(const char *arguments);
/* Fails if there is no gdb, before a long run is spent on it. */
void handover_check_gdb(void);

#endif
