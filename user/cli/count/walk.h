/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Visiting instructions one by one. Each thread runs on the counter to the start of a *window*,
 * and is stepped and logged through it. It has one window, or with sampling one for each burst.
 */
#ifndef IBUDGET_CLI_WALK_H
#define IBUDGET_CLI_WALK_H

#include "sampler.h"
#include "sites.h"
#include "tree.h"

/* Which instructions. The counts are each thread's own. */
struct range {
	uint64_t skip;
	uint64_t count; /* or IBUDGET_UNLIMITED */
	unsigned int thread; /* or 0 for all */
	bool then_kill; /* the program, once that thread, or T1, is through */
};

/* For a command whose settings begin with a struct range. */
extern const struct option_spec range_options[];

struct walk {
	/* Set by the caller. */
	struct range range;
	const struct sampling *sampling; /* or NULL */
	bool wants_symbols;
	bool shows_progress;
	struct site_notes notes; /* its context also goes to these two: */
	void (*visit)(void *context, const struct ibudget_record *record, void *note,
		      const struct burst *burst);
	void (*flush)(void *context); /* after each batch of visits; may be NULL */

	struct tree tree;
	struct ibudget_log *log;
	struct sites sites;
	struct walker *walkers; /* as many as the tree has threads, and in that order */
	unsigned int nr_walkers;
	uint64_t visits;
	uint64_t sample_margin;
	double progress_at;
	bool abandoned;
	bool late; /* a thread has skipped too far */
};

/* Returns the exit status, once the program has ended. The tree's threads remain. */
int walk_run(struct walk *walk, const struct options *options);
/* For a visitor that nobody listens to any more. Kills a launched program, and lets another go. */
void walk_abandon(struct walk *walk);
/* How many instructions of @thread are in the range, visited or not. */
uint64_t walk_extent(const struct walk *walk, unsigned int thread);
bool walk_is_exact(const struct walk *walk);

#endif
