/* SPDX-License-Identifier: GPL-2.0 */
/* One run of a search, in a worker. */
#ifndef IBUDGET_SEARCH_TRIAL_H
#define IBUDGET_SEARCH_TRIAL_H

#include "search/situation.h"
#include "search/spinners.h"
#include "search/worker.h"

/* What all the trials of a search have in common. */
struct subject {
	const struct target_spec *spec;
	struct schedule schedule; /* the command and the environment */
	pid_t first_pid; /* in place of the spec's */
	const char *from; /* or NULL */
	uint64_t limit;
	uint64_t most_busy; /* what stands for that, where a thread's work cannot be counted */
	uint64_t loop; /* the plain run's */
	uint64_t max_delay;
	struct patience patience;
	enum outlook outlook;
	const struct measure *plain; /* NULL during the plain run */
	struct bounds *bounds; /* or NULL */
	bool has_signals; /* to place, so that one thread has many schedules */
};

struct trial {
	struct target_spec spec;
	struct player player;
	const struct subject *subject;
	struct outcome *outcome;
	struct worker *worker;
	struct schedule history; /* of the turns that its policy has chosen */
	struct switches switches;
	struct situation now; /* the caller may raise its allowance */
	bool hurries_spinners; /* may be set: what only seems to be a spin cuts a sleep short, as a delay */
	struct spinners spinners;
	uint64_t charges; /* what waits add to the cost */
	uint64_t waived; /* of those: what does not count towards the limit */
	size_t nr_chosen; /* slices, up to the last that had an alternative */
	bool has_outlasted_policy; /* so the rest of it took turns in order */
};

/*
 * Launches the program, under @plan or with NULL under no line at all. The worker's outcome has its
 * watch filled in. End it whatever this returns.
 */
bool trial_begin(struct trial *trial, const struct subject *subject, const struct schedule *plan,
		 struct worker *worker);
/*
 * Runs it to its end or the limit, and fills in the outcome. It takes over @policy, which may be NULL
 * for the plan's lines and then turns in order. It does nothing else after an error.
 */
void trial_play(struct trial *trial, struct search_policy *policy);
/* Kills what is left of the program. */
void trial_end(struct trial *trial);

#endif
