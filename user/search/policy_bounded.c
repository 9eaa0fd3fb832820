// SPDX-License-Identifier: GPL-2.0
/* Deciding a run with a given few preemptions. Each choice that costs none is made at random. */
#include "base/random.h"
#include "search/situation.h"

struct bounded_policy {
	struct search_policy policy;
	struct aims aims;
	uint64_t random;
	struct bitset set_aside; /* threads that run only if no other can */
	bool preempts;
};

/* 0 if there is none. */
static unsigned int any_other(struct bounded_policy *bounded, const struct situation *now)
{
	unsigned int chosen = 0, seen = 0;

	tree_for_each(thread, now->model->tree) {
		if (!bitset_has(&bounded->set_aside, thread->event.thread) &&
		    (thread->state == THREAD_RUNNABLE || may_time_out(now, thread)) &&
		    !random_below(&bounded->random, ++seen))
			chosen = thread->event.thread;
	}
	return chosen;
}

static unsigned int pick(struct search_policy *policy, const struct situation *now)
{
	struct bounded_policy *bounded = (struct bounded_policy *)policy;
	const struct bitset *runnable = &now->model->tree->runnable;
	unsigned int current = now->model->current, chosen;

	if (!now->switches->has_started ||
	    (!bounded->preempts && !now->gave_way && bitset_has(runnable, current)))
		return plain_choice(now);
	chosen = any_other(bounded, now) ?: bitset_round(runnable, current);
	bitset_put(&bounded->set_aside, chosen, false);
	/* A timeout only makes its thread runnable. */
	bounded->preempts &= !bitset_has(runnable, chosen);
	return chosen;
}

static void stopped(struct search_policy *policy, const struct situation *now __always_unused,
		    unsigned int thread, struct switch_point point)
{
	struct bounded_policy *bounded = (struct bounded_policy *)policy;
	struct aims *aims = &bounded->aims;

	for (struct switch_point *aim = aims->at;
	     aim < aims->at + aims->count && !bounded->preempts; aim++) {
		if (aim->kind == point.kind && aim->ordinal == point.ordinal &&
		    (aim->kind != SWITCH_SITE || aim->pc == point.pc)) {
			*aim = aims->at[--aims->count];
			bounded->preempts = true;
		}
	}
	if (bounded->preempts || point.kind == SWITCH_SPIN || point.kind == SWITCH_YIELD)
		bitset_put(&bounded->set_aside, thread, true);
}

static void free_policy(struct search_policy *policy)
{
	bitset_free(&((struct bounded_policy *)policy)->set_aside);
	g_free(policy);
}

struct search_policy *policy_bounded(uint64_t seed, const struct aims *aims, struct watch *watch)
{
	struct bounded_policy *bounded = g_new(struct bounded_policy, 1);

	*bounded = (struct bounded_policy){ .policy = { pick, NULL, stopped, free_policy },
					    .aims = *aims,
					    .random = seed };
	*watch = (struct watch){ 0 };
	for (const struct switch_point *aim = aims->at; aim < aims->at + aims->count; aim++) {
		if (aim->kind == SWITCH_SITE && watch_index(watch, aim->pc) < 0)
			watch->pcs[watch->count++] = aim->pc;
		if (aim->kind == SWITCH_STEP)
			watch->max_steps = MAX(watch->max_steps, aim->ordinal);
		watch->max_hits = MAX(watch->max_hits, aim->ordinal + 1);
	}
	return &bounded->policy;
}
