/* SPDX-License-Identifier: GPL-2.0 */
/* Code whose count differs from run to run, whatever the schedule. Each architecture has its own. */
#ifndef IBUDGET_CLI_HAZARD_H
#define IBUDGET_CLI_HAZARD_H

struct hazard {
	const char *what; /* follows "Tn" */
	const char *advice; /* the cause, a semicolon, the next step */
};

/* For the executable at @path, on this CPU. NULL if none is known. */
const struct hazard *arch_hazard(const char *path);

#endif
