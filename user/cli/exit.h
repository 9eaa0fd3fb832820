/* SPDX-License-Identifier: GPL-2.0 */
/* Lines for the user on stderr, and every way in which the tool ends. Any bytes may be passed in. */
#ifndef IBUDGET_CLI_EXIT_H
#define IBUDGET_CLI_EXIT_H

#include "target/target.h"

enum {
	EXIT_DEADLOCK = 123, /* or a hang */
	EXIT_KILLED = 124,
};

extern struct signals tool_signals;

/* Due first: from here on the log is printed. */
void exit_prepare(void);
/* If the tool has to end at once, it aborts @target, until that is NULL again. */
void exit_guard(struct target *target);

/* An error is one line: the cause, a semicolon, the next step. */
_Noreturn __printf(1, 2) void quit(const char *format, ...);
/* Does nothing for NULL. */
void quit_if(const GError *error);
/* Exits, or dies of the Ctrl-C that @status stands for, so that a shell ends its loop. */
_Noreturn void exit_with(int status);
/* With nothing held any more, a reader that leaves can end the tool as it ends any other. */
void exit_at_broken_pipe(void);

#endif
