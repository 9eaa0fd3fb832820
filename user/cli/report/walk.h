/* SPDX-License-Identifier: GPL-2.0 */
/* What trace and mix share: a walk from the command line to its exit status. */
#ifndef IBUDGET_CLI_REPORT_WALK_H
#define IBUDGET_CLI_REPORT_WALK_H

#include "cli/options.h"

/* The report is open. Ends the tool at an error. The walk's tree lasts until the tool ends. */
int walk_command(struct walk *walk, const struct options *options);

#endif
