// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "follower.h"
#include "message.h"
#include "stops.h"

/* How far ahead a segment may be taken when those in front of it cannot run. */
#define LOOKAHEAD 1000

struct follower {
	struct chooser chooser; /* first, to get from it to the rest */
	struct script *script; /* a segment that is done has thread 0 */
	size_t first;
	struct segment *current; /* or NULL */
};

static bool is_done(struct search_trial *trial, const struct segment *segment)
{
	const struct thread *thread = scheduler_thread(&trial->drive.scheduler, segment->thread);
	enum stop_kind kind = segment->end.kind;

	if (!thread)
		return !segment->thread;
	if (thread->state == THREAD_EXITED)
		return true;
	if (kind == STOP_TIMEOUT)
		return thread->state == THREAD_RUNNABLE;
	return kind != STOP_BLOCK && kind != STOP_EXIT &&
	       stops_is_past(trial, thread, segment->end);
}

static bool can_run(const struct search_trial *trial, const struct segment *segment)
{
	const struct thread *thread = scheduler_thread(&trial->drive.scheduler, segment->thread);

	return thread && (segment->end.kind == STOP_TIMEOUT ? trial_may_time_out(trial, thread) :
							      thread->state == THREAD_RUNNABLE);
}

/* Each thread takes its own segments in order. @resting, unless 0, is passed over. */
static struct segment *next_segment(struct follower *follower, struct search_trial *trial,
				    unsigned int resting)
{
	struct script *script = follower->script;
	struct segment *found = NULL;
	struct set waiting = { 0 };

	set_put(&waiting, resting, true);
	while (follower->first < script->count && !script->at[follower->first].thread)
		follower->first++;
	for (size_t i = follower->first;
	     !found && i < script->count && i < follower->first + LOOKAHEAD; i++) {
		struct segment *segment = &script->at[i];

		if (set_has(&waiting, segment->thread))
			continue;
		if (is_done(trial, segment))
			segment->thread = 0;
		else if (can_run(trial, segment))
			found = segment;
		else
			set_put(&waiting, segment->thread, true);
	}
	set_free(&waiting);
	return found;
}

static unsigned int pick(struct chooser *chooser, struct search_trial *trial)
{
	struct follower *follower = (struct follower *)chooser;
	unsigned int last = trial->drive.scheduler.current;
	bool was_cut_short = follower->current && trial->gave_way;

	if (!follower->current || trial->gave_way)
		follower->current = next_segment(follower, trial, was_cut_short ? last : 0);
	return follower->current ? follower->current->thread : trial_plain_choice(trial);
}

static uint64_t limit(struct chooser *chooser, const struct thread *thread)
{
	const struct segment *segment = ((struct follower *)chooser)->current;

	(void)thread;
	return segment && (segment->end.kind == STOP_COUNT || segment->end.kind == STOP_NONE) ?
		       segment->end.ordinal :
		       IBUDGET_UNLIMITED;
}

static void stopped(struct chooser *chooser, struct search_trial *trial, unsigned int thread,
		    struct stop stop)
{
	struct follower *follower = (struct follower *)chooser;
	struct segment *segment = follower->current;

	if (!segment || segment->thread != thread)
		return;
	if (is_done(trial, segment) ||
	    (stop.kind == STOP_BLOCK && segment->end.kind == STOP_BLOCK)) {
		segment->thread = 0;
		follower->current = NULL;
	} else if (stop.kind == STOP_BLOCK) {
		follower->current = NULL;
	}
}

struct chooser *follower_create(struct script *script)
{
	struct follower *follower = must(malloc(sizeof(*follower)));

	*follower = (struct follower){ .chooser = { pick, limit, stopped }, .script = script };
	return &follower->chooser;
}
