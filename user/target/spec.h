/* SPDX-License-Identifier: GPL-2.0 */
/* What is to be run or attached to, and how it is counted. */
#ifndef IBUDGET_TARGET_SPEC_H
#define IBUDGET_TARGET_SPEC_H

#include <ibudget.h>

#include "base/clock.h"
#include "base/util.h"

struct target_spec {
	char **program; /* its argv, or NULL */
	pid_t tid; /* to attach to, or 0 */
	enum ibudget_engine engine;
	enum clock_kind clock; /* under a schedule */
	bool has_margin;
	uint64_t margin;
	bool no_pin;
	pid_t first_pid; /* that the program is to see itself with, or 0 for real ids */
	char **environment; /* stands in for the tool's own; or NULL */
	bool clean_env; /* of the tool's own, only a few variables are passed on */
	GPtrArray *variables; /* more: NAME=VALUE, or NAME for the tool's own value; or NULL */
	const GArray *descriptors; /* struct inherited: it starts with just these; or NULL */
	bool will_debug; /* gdb is going to attach to it */
};

/* Indexed by enum ibudget_engine; ends with NULL. */
extern const char *const engine_names[];

/* @variable must outlast @spec. */
void spec_add_variable(struct target_spec *spec, const char *variable);
/* Does the variable @name get its value from the command line? */
bool spec_sets(const struct target_spec *spec, const char *name, size_t length);
/* All that the program gets. */
GStrv spec_environment(const struct target_spec *spec);
/* The files that @name may mean under the PATH of @environment, in order. */
GStrv spec_candidates(char **environment, const char *name);
/* The one that is going to be run. NULL if @name has no slash and is not found. Allocated. */
char *spec_find(const struct target_spec *spec, const char *name);

#endif
