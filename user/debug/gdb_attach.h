/* SPDX-License-Identifier: GPL-2.0 */
/* Handing a thread over to a debugger, exactly where it is held. */
#ifndef IBUDGET_DEBUG_GDB_ATTACH_H
#define IBUDGET_DEBUG_GDB_ATTACH_H

#include "target/target.h"

/* Stops the process of the thread that is held at @stop, and releases the run. */
void gdb_leave_stopped(struct target *target, const struct ibudget_event *stop);
/* Lets a process that is stopped outlive the tool. */
bool gdb_let_outlive(pid_t pid, GError **error);
/* Runs gdb on the stopped process, and lets the process go on when gdb has ended. */
bool gdb_attach(const struct target *target, const struct ibudget_event *stop);

/* @arguments is a piece of shell. Returns only with an error. */
bool gdb_become(const char *arguments, GError **error);
/* Fails if there is no gdb, before a long run is spent on it. */
bool gdb_check(GError **error);

#endif
