/* SPDX-License-Identifier: GPL-2.0 */
/* The events of one open file that have yet to be read. */
#ifndef IBUDGET_QUEUE_H
#define IBUDGET_QUEUE_H

#include <linux/irq_work.h>
#include <linux/refcount.h>
#include <linux/wait.h>

#include "report/percpu.h"

/* Room for one event. Each is part of the object that reports, so reporting never allocates. */
struct ibudget_queued_event {
	struct list_head node;
	refcount_t *refs; /* that object's, of which the queue then holds one; or NULL */
	struct ibudget_percpu *parts; /* to be read ahead of @event, or NULL */
	struct ibudget_event event;
};

/* What IBUDGET_EVENT_SIGNAL tells. */
struct ibudget_sent_signal {
	u32 thread, sender;
	int code;
	u8 number;
	bool to_thread;
	u64 value;
};

struct ibudget_queue {
	wait_queue_head_t readers;
	struct irq_work wake_readers;
	u32 last_thread; /* the highest number so far */
	int outside_signal; /* for the next IBUDGET_EVENT_QUIET */
	int has_halt; /* likewise: a held thread has been halted */

	raw_spinlock_t lock; /* guards changes to the rest, and the queued events */
	bool closed;
	struct list_head events;
	struct ibudget_queued_event missed;
	struct ibudget_queued_event quiet;
	unsigned int busy; /* threads that take turns and are not at rest */
	unsigned long reports; /* how many events have been posted, but for a relay's own */
	unsigned int nr_signals;
	struct ibudget_sent_signal signals[IBUDGET_MAX_SIGNALS]; /* to be read ahead of @quiet */
};

void ibudget_queue_init(struct ibudget_queue *q);
void ibudget_queue_close(struct ibudget_queue *q);
void ibudget_queue_post(struct ibudget_queue *q, struct ibudget_queued_event *slot,
			const struct ibudget_event *event, bool wake);
void ibudget_queue_keep(struct ibudget_queue *q, struct ibudget_queued_event *slot,
			const struct ibudget_event *event);
bool ibudget_queue_post_if_calm(struct ibudget_queue *q, struct ibudget_queued_event *slot,
				unsigned long reports);
void ibudget_queue_add_busy(struct ibudget_queue *q, int change);
void ibudget_queue_settle(struct ibudget_queue *q);
void ibudget_queue_post_signal(struct ibudget_queue *q, const struct ibudget_sent_signal *signal);
bool ibudget_queue_withdraw(struct ibudget_queue *q, struct ibudget_queued_event *slot);
bool ibudget_queue_take(struct ibudget_queue *q, struct ibudget_event *event, refcount_t **refs);

static inline void ibudget_queued_event_init(struct ibudget_queued_event *slot, refcount_t *refs)
{
	INIT_LIST_HEAD(&slot->node);
	slot->refs = refs;
}

static inline bool ibudget_queue_is_readable(struct ibudget_queue *q)
{
	/* Only a hint, on which the caller takes the lock. */
	return data_race(!list_empty(&q->events));
}

#endif
