/* SPDX-License-Identifier: GPL-2.0 */
/* Jobs that run a failure once more: to turn it into lines and describe them, and to replay those. */
#ifndef IBUDGET_SEARCH_ACCOUNT_H
#define IBUDGET_SEARCH_ACCOUNT_H

#include "search/trial.h"

struct account_task {
	const struct subject *subject;
	const struct race_sites *sites;
	const struct outcome *failure;
	bool by_counts; /* else by locations, wherever it can be */
	const struct schedule *schedule; /* to replay */
	int file; /* to write the schedule to */
};

/* Its notes are a JSON array with an object for each of the first turns, as docs/reference/json.md has. */
job_fn account_write_down;
/* Its notes are a JSON array of the waits of a deadlock or a hang. */
job_fn account_replay;

#endif
