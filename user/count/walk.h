/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Visiting instructions one by one. Each thread runs on the counter to the start of a *stretch*,
 * and is stepped and logged through it. It has one stretch, or with sampling one for each burst.
 */
#ifndef IBUDGET_COUNT_WALK_H
#define IBUDGET_COUNT_WALK_H

#include "arch/decode.h"
#include "base/grade.h"
#include "count/census.h"
#include "count/sampler.h"

/* Which instructions. The counts are each thread's own. */
struct range {
	uint64_t skip;
	uint64_t count; /* or IBUDGET_UNLIMITED */
	unsigned int thread; /* or 0 for all */
	bool then_kill; /* the program, once that thread, or T1, is through */
};

struct walk {
	/* Set by the caller, who also opens the census. */
	struct range range;
	const struct sampling *sampling; /* or NULL */
	bool wants_symbols;
	bool shows_progress;
	void *context;
	/* A note is kept for later visits. @place has only a pc if there are no symbols. */
	void *(*make_note)(void *context, const struct ibudget_record *record,
			   const struct instruction *instruction, const struct place *place);
	void (*drop_note)(void *note); /* may be NULL */
	void (*visit)(void *context, const struct ibudget_record *record, void *note,
		      const struct burst *burst);
	void (*flush)(void *context); /* after each batch of visits; may be NULL */
	struct census census;

	struct ibudget_log *log;
	struct cached_insn *cache;
	GArray *walkers; /* by number */
	uint64_t visits;
	uint64_t sample_margin;
	double progress_at;
	bool abandoned;
	bool has_error; /* some thread's count has had one */
	bool late; /* a thread has skipped too far */
};

/* Returns the program's exit status once it has ended, unless the run has an error. */
int walk_run(struct walk *walk);
/* For a visitor that nobody listens to any more. Kills a launched program, and lets another go. */
void walk_abandon(struct walk *walk);
/* How many instructions of @thread are in the range, visited or not. */
uint64_t walk_extent(const struct walk *walk, const struct thread *thread);
bool walk_is_exact(const struct walk *walk);
/* Of the counts so far. */
enum grade walk_grade(const struct walk *walk);

#endif
