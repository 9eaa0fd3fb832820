/* SPDX-License-Identifier: GPL-2.0 */
/* Starting a program under the module, with everything else as in a plain run. */
#ifndef IBUDGET_CLI_LAUNCH_H
#define IBUDGET_CLI_LAUNCH_H

#include <sys/types.h>

#include <ibudget.h>

#include "options.h"

/*
 * Runs options->program, armed with @request from its first instruction on. Returns its pid once
 * execve has succeeded, or the negative errno with which the module refused.
 */
pid_t launch(struct ibudget *handle, const struct options *options,
	     const struct ibudget_request *request);

/* Makes the caller's environment the program's. --env NAME takes its value from @inherited. */
void launch_set_environment(const struct options *options, char **inherited);
/* Becomes the program, with no budget. */
_Noreturn void launch_in_place(const struct options *options);
/* The file that would be run for @name, with the caller's PATH. The caller frees it. */
char *launch_find(const char *name);

#endif
