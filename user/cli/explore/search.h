/* SPDX-License-Identifier: GPL-2.0 */
/* The runs of a search, up to the first that fails. */
#ifndef IBUDGET_CLI_SEARCH_H
#define IBUDGET_CLI_SEARCH_H

#include "strategy.h"
#include "worker.h"

struct search {
	/* Set by the caller. */
	struct subject subject;
	enum method method;
	uint64_t seed;
	uint64_t max_runs;
	double max_seconds; /* 0 for no limit */
	unsigned int jobs;
	bool has_limit; /* the subject's is the user's */

	struct worker *workers;
	struct measure plain;
	struct race_sites sites;
	uint64_t runs; /* that are over, with none missing in front of them */
	uint64_t instructions;
	unsigned int nr_threads;
	double seconds;
	char *risk; /* the first, or NULL */
};

/* Returns the worker that has the failing run, or NULL. */
struct worker *search_run(struct search *search);

#endif
