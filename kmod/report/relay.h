/* SPDX-License-Identifier: GPL-2.0 */
/*
 * IBUDGET_RELAY: the turns that an owner has ordered ahead, and the reports of those that are over.
 * All of these may sleep.
 */
#ifndef IBUDGET_RELAY_H
#define IBUDGET_RELAY_H

#include "base/quota.h"
#include "core/budget.h"
#include "report/queue.h"

struct ibudget_pending_leg {
	u32 thread;
	unsigned long pc; /* or 0 */
	unsigned long guard; /* or 0 */
	union {
		struct ibudget_pending_request request; /* until the leg begins */
		struct ibudget_queued_event report; /* once it has ended */
	};
};

/* References: the baton's, one for each queued report, and that of a hand-over in progress. */
struct ibudget_pending_relay {
	refcount_t refs;
	struct ibudget_quota *quota;
	unsigned long reports; /* the queue's, when it began */
	u32 count;
	u32 leg; /* the one that runs; under the baton's lock */
	struct ibudget_pending_leg legs[];
};

/* A session's place for the relay that has legs still to begin. */
struct ibudget_baton {
	spinlock_t lock; /* never taken in an interrupt */
	struct ibudget_pending_relay *relay; /* or NULL */
};

/* The caller fills in the legs. Returns a reference, or an ERR_PTR(). */
struct ibudget_pending_relay *ibudget_relay_create(struct ibudget_quota *quota, u32 count);
void ibudget_relay_put(struct ibudget_pending_relay *relay);

void ibudget_baton_init(struct ibudget_baton *baton);
void ibudget_baton_give(struct ibudget_baton *baton, struct ibudget_pending_relay *relay,
			struct ibudget_queue *q);
void ibudget_baton_drop(struct ibudget_baton *baton);
struct ibudget_pending_relay *ibudget_baton_claim(struct ibudget_baton *baton,
						  const struct ibudget_event *stop, u32 *next_leg);
bool ibudget_baton_pass(struct ibudget_baton *baton, struct ibudget_pending_relay *relay,
			u32 next_leg, struct ibudget_queue *q, const struct ibudget_event *stop);

#endif
