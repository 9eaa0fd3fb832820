/* SPDX-License-Identifier: GPL-2.0 */
/* Starting gdb with a schedule, and a program under gdb as it would start without. */
#ifndef IBUDGET_CLI_DEBUG_START_H
#define IBUDGET_CLI_DEBUG_START_H

#include "options.h"
#include "schedule/schedule.h"

/* The extension's file. The caller frees it. */
char *debug_script(void);
/* Becomes gdb, with the program that @options describes held at the start of @path's turns. */
_Noreturn void debug_start(const char *path, const struct options *options);
/* Prints the file that the schedule at @path runs. */
void debug_print_program(const char *path);
/* As gdb's exec-wrapper. With an empty file at @path, runs the program that gdb has named. */
_Noreturn void debug_become_program(const char *path, struct options *options);

#endif
