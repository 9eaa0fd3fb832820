/* SPDX-License-Identifier: GPL-2.0 */
/* Running gdb in a pid namespace, as the parent of a program that is to have its recorded ids. */
#ifndef IBUDGET_DEBUG_GDB_JOB_H
#define IBUDGET_DEBUG_GDB_JOB_H

#include "target/signals.h"

/*
 * @arguments is a piece of shell. Returns gdb's exit status as a shell gives it. Or else it returns
 * -1 and sets @error, or @obstacle as namespace_open() does.
 */
int gdb_job_run(const char *arguments, struct signals *signals, char **obstacle, GError **error);

#endif
