/* SPDX-License-Identifier: GPL-2.0 */
/* What one run of a search has come to. It is plain data, which processes can share. */
#ifndef IBUDGET_SEARCH_OUTCOME_H
#define IBUDGET_SEARCH_OUTCOME_H

#include "race/sites.h"
#include "race/story.h"
#include "search/script.h"
#include "symbols/resolve.h"

#define MAX_MEASURED 256
/* A run of up to this many instructions may be stepped whole. */
#define SHORT_RUN 400000

/* The size of a run, from where threads begin to matter. */
struct measure {
	uint64_t instructions;
	uint64_t cost; /* of the whole run, as its limit counts */
	uint64_t time; /* virtual */
	uint64_t idle; /* real, with no thread able to run */
	uint64_t busy; /* real, in which only time told how far a thread had come */
	uint64_t loop; /* as in struct tries */
	bool has_spun;
	uint64_t first[MAX_MEASURED], last[MAX_MEASURED]; /* each thread's count */
};

struct outcome {
	volatile bool is_unwanted; /* the search's word to the run */
	struct ending ending; /* ENDING_NONE at the limit */
	bool has_started; /* false if --from was never reached */
	pid_t first_pid; /* 0 if its ids were real */
	unsigned int nr_threads;
	struct measure measure;
	/* How long the plan kept threads waiting that could have run, so that timeouts came early. */
	uint64_t delay;
	bool had_visitor; /* a signal from outside the tree, or a process that came by a name */
	char risk[256];
	struct watch watch;
	int error_code; /* of the run's error, or 0 */
	char error[2 * EXPLANATION_SIZE];
	struct race_sites sites;
	struct story story; /* of a numbered run that is profiled */
	struct decisions decisions;
	struct transcript transcript; /* of a failure */
};

static inline bool measure_is_short(const struct measure *measure)
{
	return measure->instructions <= SHORT_RUN;
}

static inline bool outcome_is_failure(const struct outcome *outcome)
{
	return outcome->ending.kind != ENDING_EXIT || outcome->ending.number;
}

#endif
