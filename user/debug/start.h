/* SPDX-License-Identifier: GPL-2.0 */
/* Starting gdb with a schedule, and a program under gdb as it would start without. */
#ifndef IBUDGET_DEBUG_START_H
#define IBUDGET_DEBUG_START_H

#include "target/spec.h"

/* The extension's file, or NULL. The caller frees it. */
char *debug_script(GError **error);
/* The file that the schedule at @path runs, or NULL. The caller frees it. */
char *debug_program_of(const char *path, GError **error);

/* These two return only with an error. */
/* Becomes gdb, with the program of @spec held at the start of @path's turns. */
bool debug_start(const char *path, const struct target_spec *spec, GError **error);
/* As gdb's exec-wrapper. With an empty file at @path, runs the program that gdb has named. */
bool debug_become_program(const char *path, struct target_spec *spec, GError **error);

#endif
