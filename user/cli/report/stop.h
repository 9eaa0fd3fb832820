/* SPDX-License-Identifier: GPL-2.0 */
/* How a budget ended, in words and as JSON. */
#ifndef IBUDGET_CLI_REPORT_STOP_H
#define IBUDGET_CLI_REPORT_STOP_H

#include "cli/options.h"

struct result {
	struct ibudget_event event; /* the stop, or the thread's exit */
	struct symbols *symbols; /* of a stopped thread; NULL if no report is wanted */
	uint64_t budget;
	const char *from; /* the location that the count starts at, or NULL */
	bool started; /* false if the thread never got there */
};

bool result_is_exact(const struct result *result);
/* Writes the report, and a warning if it is not exact. A stopped thread must still be held. */
void result_report(const struct result *result, const struct options *options);

#endif
