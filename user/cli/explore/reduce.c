// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "follower.h"
#include "message.h"
#include "reduce.h"

/* The number of tries depends on the run's length and not on the clock, so that it repeats. */
#define INSTRUCTIONS_TO_SPEND 20000000000ULL
#define MIN_TRIES 12
#define MAX_TRIES 400

enum edit {
	EDIT_RUN_ON, /* the thread is not preempted, and so does its later work earlier */
	EDIT_WAIT, /* the segment is dropped, and so its work is done later */
	EDIT_CUT, /* the rest is the plain schedule, after the thread that took over has blocked */
	NR_EDITS,
};

struct attempt {
	const struct subject *subject;
	const struct outcome *base;
	enum edit kind;
	size_t first, count; /* among the preemptions */
};

static void apply(const struct attempt *attempt, struct script *edited)
{
	const struct script *script = &attempt->base->script;
	size_t preemption = 0;

	for (size_t i = 0; i < script->count; i++) {
		bool is_chosen = script_preempts_at(script, i) &&
				 preemption++ - attempt->first < attempt->count;
		struct segment *segment = &edited->at[edited->count];

		if (is_chosen && attempt->kind == EDIT_WAIT)
			continue;
		*segment = script->at[i];
		edited->count++;
		if (is_chosen)
			segment->end = (struct stop){ .kind = STOP_BLOCK };
		if (is_chosen && attempt->kind == EDIT_CUT)
			return;
	}
}

static void do_attempt(struct worker *worker, const void *context)
{
	const struct attempt *attempt = context;
	static struct script edited;
	struct search_trial trial;

	apply(attempt, &edited);
	worker->outcome->watch = attempt->base->watch;
	trial_begin(&trial, attempt->subject, worker->outcome);
	trial_play(&trial, follower_create(&edited));
	trial_end(&trial);
}

struct reduction {
	const struct subject *subject;
	struct worker *best;
	struct worker spare;
	size_t preemptions;
	uint64_t tries_left;
};

static bool improves(struct reduction *r, enum edit kind, size_t first, size_t count)
{
	const struct outcome *old = r->best->outcome, *new = r->spare.outcome;
	struct attempt attempt = { r->subject, old, kind, first, count };
	struct worker better;

	progress("reducing %zu preemptions", r->preemptions);
	if (!r->tries_left || !worker_run(&r->spare, do_attempt, &attempt))
		return false;
	r->tries_left--;
	if (new->ending.kind != old->ending.kind || new->ending.number != old->ending.number ||
	    script_preemptions(&new->script) >= r->preemptions)
		return false;
	r->preemptions = script_preemptions(&new->script);
	better = r->spare;
	r->spare = *r->best;
	*r->best = better;
	return true;
}

/* Returns whether any preemption has gone. */
static bool sweep(struct reduction *r, size_t size)
{
	size_t before = r->preemptions;

	for (size_t end = r->preemptions; end && r->tries_left;) {
		size_t first = end - MIN(end, size);
		enum edit kind = 0;

		while (kind < NR_EDITS && !improves(r, kind, first, end - first))
			kind++;
		end = MIN(first, r->preemptions);
	}
	return r->preemptions < before;
}

void reduce(const struct subject *subject, struct worker *best)
{
	uint64_t affordable = INSTRUCTIONS_TO_SPEND / (best->outcome->measure.cost + 1);
	struct reduction r = {
		.subject = subject,
		.best = best,
		.preemptions = script_preemptions(&best->outcome->script),
		.tries_left = MIN(MAX(affordable, MIN_TRIES), MAX_TRIES),
	};

	worker_init(&r.spare);
	for (size_t size = r.preemptions / 2; size > 1; size = MIN(size, r.preemptions) / 2)
		sweep(&r, size);
	while (sweep(&r, 1) || (r.preemptions > 1 && sweep(&r, 2)))
		;
}
