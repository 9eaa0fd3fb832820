// SPDX-License-Identifier: GPL-2.0
#include "search/policy_signal.h"

struct signal_policy {
	struct search_policy policy;
	struct search_policy *inner;
	struct shots shots; /* that are left, with the hits that they have to go */
	const struct watch *watch;
	unsigned int first_site, end_of_sites; /* of its own in that */
	uint64_t inner_limit; /* of the latest turn */
};

static unsigned int pick(struct search_policy *policy, const struct situation *now)
{
	struct search_policy *inner = ((struct signal_policy *)policy)->inner;

	return inner->pick(inner, now);
}

static uint64_t limit(struct search_policy *policy, const struct thread *thread)
{
	struct signal_policy *own = (struct signal_policy *)policy;
	uint64_t next =
		own->inner->limit ? own->inner->limit(own->inner, thread) : IBUDGET_UNLIMITED;

	own->inner_limit = next;
	for (const struct shot *shot = own->shots.at; shot < own->shots.at + own->shots.count;
	     shot++) {
		if (shot->arrival.thread == thread->event.thread && shot->count > thread->count)
			next = MIN(next, shot->count);
	}
	return next;
}

static bool is_arrival(const struct shot *shot, const struct thread *thread,
		       struct switch_point point)
{
	if (!shot->arrival.thread)
		return point.kind == SWITCH_BLOCK;
	if (shot->arrival.thread != thread->event.thread)
		return false;
	return shot->count ? thread->count >= shot->count : point.pc == shot->arrival.pc;
}

static void shoot(struct signal_policy *own, const struct situation *now,
		  const struct thread *thread, struct switch_point point)
{
	struct shots *shots = &own->shots;

	for (struct shot *shot = shots->at; shot < shots->at + shots->count; shot++) {
		struct offers offers;

		if (!is_arrival(shot, thread, point))
			continue;
		offers = switches_offer(now->switches, thread, less(now->allowance, now->delay));
		if (!offers.count || (!shot->count && --shot->arrival.hit))
			continue;
		now->switches->interrupts.order = offers.at[shot->choice % offers.count];
		*shot = shots->at[--shots->count];
		return;
	}
}

static bool is_own_stop(const struct signal_policy *own, struct switch_point point)
{
	unsigned int site = watch_index(own->watch, point.pc);

	if (point.kind == SWITCH_SITE)
		return site >= own->first_site && site < own->end_of_sites;
	return point.kind == SWITCH_COUNT && point.ordinal != own->inner_limit;
}

static void stopped(struct search_policy *policy, const struct situation *now, unsigned int thread,
		    struct switch_point point)
{
	struct signal_policy *own = (struct signal_policy *)policy;

	if (!is_own_stop(own, point))
		own->inner->stopped(own->inner, now, thread, point);
	if (point.kind != SWITCH_TIMEOUT)
		shoot(own, now, tree_thread(now->model->tree, thread), point);
}

static void free_policy(struct search_policy *policy)
{
	struct search_policy *inner = ((struct signal_policy *)policy)->inner;

	inner->free(inner);
	g_free(policy);
}

struct search_policy *policy_signal(struct search_policy *inner, const struct shots *shots,
				    struct watch *watch)
{
	struct signal_policy own = { { pick, limit, stopped, free_policy },
				     inner,
				     *shots,
				     watch,
				     .first_site = watch->count };

	for (const struct shot *shot = shots->at; shot < shots->at + shots->count; shot++) {
		if (shot->arrival.pc && watch_index(watch, shot->arrival.pc) < 0)
			watch->pcs[watch->count++] = shot->arrival.pc;
		/* Some arrivals may come while there is nothing to send. */
		watch->max_hits = MAX(watch->max_hits, 2 * shot->arrival.hit + 16);
	}
	watch->is_for_signals = true;
	own.end_of_sites = watch->count;
	return g_memdup2(&own, sizeof(own));
}
