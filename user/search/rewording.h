/* SPDX-License-Identifier: GPL-2.0 */
/* Running a script, and writing each stretch of it as one until line where that can be done. */
#ifndef IBUDGET_SEARCH_REWORDING_H
#define IBUDGET_SEARCH_REWORDING_H

#include "sched/runner.h"
#include "search/script.h"

/* Start with the first set, and the rest zeroed. */
struct rewording {
	struct schedule *schedule; /* gets the lines */

	/* Of the stretch that is under way: */
	bool has_begun;
	size_t first_line;
	struct ibudget_point goal;
	uint64_t hits; /* there */
	uint64_t moves; /* its thread's */
};

/* Runs the script's line. The runner has no history. */
void rewording_run(struct rewording *rewording, struct runner *runner, const struct script *script);

#endif
