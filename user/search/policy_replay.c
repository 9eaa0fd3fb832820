// SPDX-License-Identifier: GPL-2.0
/* Deciding a run by edited slices, as far as those can be followed, and else as is plain. */
#include "search/situation.h"

/* How far ahead a slice may be taken when those in front of it cannot run. */
#define LOOKAHEAD 1000

struct replay_policy {
	struct search_policy policy;
	GArray *slices; /* a slice that is done has thread 0 */
	size_t first;
	struct slice *current; /* or NULL */
};

static bool is_done(const struct situation *now, const struct slice *slice)
{
	const struct thread *thread = tree_thread(now->model->tree, slice->thread);
	enum switch_kind kind = slice->end.kind;

	if (!thread)
		return !slice->thread;
	if (thread->state == THREAD_EXITED)
		return true;
	if (kind == SWITCH_TIMEOUT)
		return thread->state == THREAD_RUNNABLE;
	return kind != SWITCH_BLOCK && kind != SWITCH_EXIT &&
	       switches_is_past(now->switches, thread, slice->end);
}

static bool can_run(const struct situation *now, const struct slice *slice)
{
	const struct thread *thread = tree_thread(now->model->tree, slice->thread);

	return thread && (slice->end.kind == SWITCH_TIMEOUT ? may_time_out(now, thread) :
							      thread->state == THREAD_RUNNABLE);
}

/* Each thread takes its own slices in order. @resting, unless 0, is passed over. */
static struct slice *next_slice(struct replay_policy *replay, const struct situation *now,
				unsigned int resting)
{
	struct slice *slices = (struct slice *)replay->slices->data;
	size_t count = replay->slices->len;
	struct slice *found = NULL;
	struct bitset waiting = { 0 };

	bitset_put(&waiting, resting, true);
	while (replay->first < count && !slices[replay->first].thread)
		replay->first++;
	for (size_t i = replay->first; !found && i < count && i < replay->first + LOOKAHEAD; i++) {
		struct slice *slice = &slices[i];

		if (bitset_has(&waiting, slice->thread))
			continue;
		if (is_done(now, slice))
			slice->thread = 0;
		else if (can_run(now, slice))
			found = slice;
		else
			bitset_put(&waiting, slice->thread, true);
	}
	bitset_free(&waiting);
	return found;
}

static unsigned int pick(struct search_policy *policy, const struct situation *now)
{
	struct replay_policy *replay = (struct replay_policy *)policy;
	unsigned int last = now->model->current;
	bool was_cut_short = replay->current && now->gave_way;

	if (!replay->current || now->gave_way)
		replay->current = next_slice(replay, now, was_cut_short ? last : 0);
	return replay->current ? replay->current->thread : plain_choice(now);
}

static uint64_t limit(struct search_policy *policy, const struct thread *thread __always_unused)
{
	const struct slice *slice = ((struct replay_policy *)policy)->current;

	return slice && (slice->end.kind == SWITCH_COUNT || slice->end.kind == SWITCH_NONE) ?
		       slice->end.ordinal :
		       IBUDGET_UNLIMITED;
}

static void repeat_signal(const struct situation *now, const struct slice *slice)
{
	struct offers offers =
		switches_offer(now->switches, tree_thread(now->model->tree, slice->thread),
			       less(now->allowance, now->delay));

	for (const struct offer *offer = offers.at; offer < offers.at + offers.count; offer++) {
		if (offer->signal.number == slice->signal.number &&
		    offer->signal.is_outside == slice->signal.is_outside)
			now->switches->interrupts.order = *offer;
	}
}

static void stopped(struct search_policy *policy, const struct situation *now, unsigned int thread,
		    struct switch_point point)
{
	struct replay_policy *replay = (struct replay_policy *)policy;
	struct slice *slice = replay->current;

	if (!slice || slice->thread != thread)
		return;
	if (is_done(now, slice) ||
	    (point.kind == SWITCH_BLOCK && slice->end.kind == SWITCH_BLOCK)) {
		if (slice->signal.number)
			repeat_signal(now, slice);
		slice->thread = 0;
		replay->current = NULL;
	} else if (point.kind == SWITCH_BLOCK) {
		replay->current = NULL;
	}
}

static void free_policy(struct search_policy *policy)
{
	g_array_unref(((struct replay_policy *)policy)->slices);
	g_free(policy);
}

struct search_policy *policy_replay(GArray *slices)
{
	struct replay_policy replay = { .policy = { pick, limit, stopped, free_policy },
					.slices = slices };

	return g_memdup2(&replay, sizeof(replay));
}
