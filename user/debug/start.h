/* SPDX-License-Identifier: GPL-2.0 */
/* Starting gdb with a schedule, and a program under gdb as it would start without. */
#ifndef IBUDGET_DEBUG_START_H
#define IBUDGET_DEBUG_START_H

#include "target/signals.h"
#include "target/spec.h"

/* The extension's file, or NULL. The caller frees it. */
char *debug_script(GError **error);
/* The first id of the schedule at @path, a space and the file that it runs; or NULL. Allocated. */
char *debug_program_of(const char *path, GError **error);

/*
 * Runs gdb, with the program of @spec held at the start of @path's turns. Unless the program is to
 * have ids of its own, the tool becomes gdb. Returns gdb's exit status, or sets @error.
 */
int debug_start(const char *path, const struct target_spec *spec, struct signals *signals,
		GError **error);
/*
 * As gdb's exec-wrapper. With an empty file at @path, runs the program that gdb has named. Returns
 * only with an error.
 */
bool debug_become_program(const char *path, struct target_spec *spec, GError **error);

#endif
