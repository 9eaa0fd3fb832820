// SPDX-License-Identifier: GPL-2.0

#include <linux/mm.h>
#include <linux/slab.h>

#include "report/relay.h"

static size_t bytes_of(u32 count)
{
	struct ibudget_pending_relay *relay;

	return struct_size(relay, legs, count);
}

struct ibudget_pending_relay *ibudget_relay_create(struct ibudget_quota *quota, u32 count)
{
	size_t charge = kmalloc_size_roundup(bytes_of(count));
	struct ibudget_pending_relay *relay;

	if (ibudget_quota_charge(quota, charge, GFP_KERNEL))
		return ERR_PTR(-EDQUOT);
	relay = kvmalloc(bytes_of(count), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!relay) {
		ibudget_quota_refund(quota, charge);
		return ERR_PTR(-ENOMEM);
	}
	refcount_set(&relay->refs, 1);
	relay->quota = quota;
	relay->count = count;
	relay->leg = 0;
	return relay;
}

/* Takes NULL. The reports have a program's registers. */
void ibudget_relay_put(struct ibudget_pending_relay *relay)
{
	might_sleep();
	if (!relay || !refcount_dec_and_test(&relay->refs))
		return;
	ibudget_quota_refund(relay->quota, kmalloc_size_roundup(bytes_of(relay->count)));
	kvfree_sensitive(relay, bytes_of(relay->count));
}

void ibudget_baton_init(struct ibudget_baton *baton)
{
	spin_lock_init(&baton->lock);
}

static void replace(struct ibudget_baton *baton, struct ibudget_pending_relay *relay)
{
	struct ibudget_pending_relay *earlier;

	spin_lock(&baton->lock);
	earlier = baton->relay;
	WRITE_ONCE(baton->relay, relay);
	spin_unlock(&baton->lock);
	ibudget_relay_put(earlier);
}

/* As the first leg of @relay begins. */
void ibudget_baton_give(struct ibudget_baton *baton, struct ibudget_pending_relay *relay,
			struct ibudget_queue *q)
{
	relay->reports = READ_ONCE(q->reports);
	if (relay->count > 1)
		refcount_inc(&relay->refs);
	replace(baton, relay->count > 1 ? relay : NULL);
}

/* No further leg begins. */
void ibudget_baton_drop(struct ibudget_baton *baton)
{
	if (READ_ONCE(baton->relay))
		replace(baton, NULL);
}

static bool is_end_of(const struct ibudget_pending_leg *leg, const struct ibudget_event *stop)
{
	return stop->thread == leg->thread && stop->type == IBUDGET_EVENT_EXPIRED &&
	       (!leg->pc || stop->pc == leg->pc);
}

/* If a leg has ended with @stop as it should, returns a reference to its relay; or else NULL. */
struct ibudget_pending_relay *ibudget_baton_claim(struct ibudget_baton *baton,
						  const struct ibudget_event *stop, u32 *next_leg)
{
	struct ibudget_pending_relay *relay;

	if (!READ_ONCE(baton->relay))
		return NULL;
	spin_lock(&baton->lock);
	relay = baton->relay;
	if (relay && is_end_of(&relay->legs[relay->leg], stop)) {
		refcount_inc(&relay->refs);
		*next_leg = relay->leg + 1;
	} else {
		relay = NULL;
	}
	spin_unlock(&baton->lock);
	return relay;
}

/*
 * Behind that claim. Returns whether @stop has been reported, and @next_leg is the caller's to begin.
 * The caller has the lock of that leg's thread, which keeps a later hand-over off its request.
 */
bool ibudget_baton_pass(struct ibudget_baton *baton, struct ibudget_pending_relay *relay,
			u32 next_leg, struct ibudget_queue *q, const struct ibudget_event *stop)
{
	struct ibudget_queued_event *report = &relay->legs[next_leg - 1].report;
	bool passes = false;

	spin_lock(&baton->lock);
	if (baton->relay == relay && relay->leg + 1 == next_leg) {
		ibudget_queued_event_init(report, &relay->refs);
		report->parts = NULL;
		report->event = *stop;
		report->event.flags |= IBUDGET_E_PASSED;
		passes = ibudget_queue_post_if_calm(q, report, relay->reports);
		relay->leg = next_leg;
		if (!passes || next_leg + 1 == relay->count) {
			WRITE_ONCE(baton->relay, NULL);
			/* The caller has another. */
			refcount_dec(&relay->refs);
		}
	}
	spin_unlock(&baton->lock);
	return passes;
}
