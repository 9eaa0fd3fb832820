/* SPDX-License-Identifier: GPL-2.0 */
/* Starting gdb with a schedule, and a program under gdb as it would start without. */
#ifndef IBUDGET_DEBUG_START_H
#define IBUDGET_DEBUG_START_H

#include "format/schedule.h"
#include "target/signals.h"
#include "target/spec.h"

/* The extension's file, or NULL. The caller frees it. */
char *debug_script(GError **error);
/*
 * Prints the first id of the schedule at @path, a space, the file that it runs, a NUL, and a schedule
 * with no turns that starts the same program from wherever it is kept.
 */
bool debug_print_program(const char *path, FILE *file, GError **error);

/*
 * Runs gdb, with the program of @spec held at the start of @plan, which is from @path. Unless the
 * program is to have ids of its own, the tool becomes gdb. Returns gdb's exit status, or sets @error.
 */
int debug_start(const struct schedule *plan, const char *path, const struct target_spec *spec,
		struct signals *signals, GError **error);
/*
 * As gdb's exec-wrapper. With an empty file at @path, runs the program that gdb has named. Returns
 * only with an error.
 */
bool debug_become_program(const char *path, struct target_spec *spec, GError **error);

#endif
