/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps a slip on the command line from replacing the program or one of its inputs. */
#ifndef IBUDGET_CLI_OUTPUTS_H
#define IBUDGET_CLI_OUTPUTS_H

#include "cli/options.h"

/*
 * Fails if the file of -o, or @schedule_out, is one that the run needs, or if the two are one.
 * Either schedule may be NULL. Call it before anything is written. report_open() checks -o alone.
 */
void outputs_check(const struct options *options, const char *schedule_out,
		   const char *schedule_in);

#endif
