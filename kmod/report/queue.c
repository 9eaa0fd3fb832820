// SPDX-License-Identifier: GPL-2.0

#include <linux/poll.h>

#include "report/queue.h"

static void wake_readers(struct irq_work *work)
{
	wake_up_poll(&container_of(work, struct ibudget_queue, wake_readers)->readers, EPOLLIN);
}

void ibudget_queue_init(struct ibudget_queue *q)
{
	init_waitqueue_head(&q->readers);
	init_irq_work(&q->wake_readers, wake_readers);
	raw_spin_lock_init(&q->lock);
	INIT_LIST_HEAD(&q->events);
	ibudget_queued_event_init(&q->missed, NULL);
	ibudget_queued_event_init(&q->quiet, NULL);
	q->quiet.event.type = IBUDGET_EVENT_QUIET;
}

/* No more events are queued. The caller takes those that are. */
void ibudget_queue_close(struct ibudget_queue *q)
{
	raw_spin_lock_irq(&q->lock);
	WRITE_ONCE(q->closed, true);
	raw_spin_unlock_irq(&q->lock);
}

static void enqueue(struct ibudget_queue *q, struct ibudget_queued_event *slot)
{
	lockdep_assert_held(&q->lock);
	slot->event.threads = READ_ONCE(q->last_thread);
	if (q->closed || !list_empty(&slot->node))
		return;
	list_add_tail(&slot->node, &q->events);
	if (slot->refs)
		refcount_inc(slot->refs);
}

/* Replaces what @slot has not delivered. Any context but NMI; under scheduler locks, no @wake. */
void ibudget_queue_post(struct ibudget_queue *q, struct ibudget_queued_event *slot,
			const struct ibudget_event *event, bool wake)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&q->lock, flags);
	slot->event = *event;
	WRITE_ONCE(q->reports, q->reports + 1);
	enqueue(q, slot);
	raw_spin_unlock_irqrestore(&q->lock, flags);
	if (wake)
		wake_readers(&q->wake_readers);
}

/* Puts @event in a @slot that is not queued, and leaves it so. */
void ibudget_queue_keep(struct ibudget_queue *q, struct ibudget_queued_event *slot,
			const struct ibudget_event *event)
{
	raw_spin_lock_irq(&q->lock);
	slot->event = *event;
	raw_spin_unlock_irq(&q->lock);
}

/* Queues @slot, unless there has been any news since the queue had so many @reports. */
bool ibudget_queue_post_if_calm(struct ibudget_queue *q, struct ibudget_queued_event *slot,
				unsigned long reports)
{
	bool is_calm;

	raw_spin_lock_irq(&q->lock);
	is_calm = q->reports == reports && !q->closed && !READ_ONCE(q->outside_signal) &&
		  !READ_ONCE(q->has_halt);
	if (is_calm)
		enqueue(q, slot);
	raw_spin_unlock_irq(&q->lock);
	return is_calm;
}

/* Perhaps under scheduler locks, which rule out a direct wake-up. */
void ibudget_queue_add_busy(struct ibudget_queue *q, int change)
{
	lockdep_assert_held(&q->lock);
	q->busy += change;
	list_del_init(&q->quiet.node);
	if (q->busy || q->closed)
		return;
	enqueue(q, &q->quiet);
	irq_work_queue(&q->wake_readers);
}

void ibudget_queue_settle(struct ibudget_queue *q)
{
	raw_spin_lock_irq(&q->lock);
	ibudget_queue_add_busy(q, 0);
	raw_spin_unlock_irq(&q->lock);
}

/* Any context but NMI. */
void ibudget_queue_post_signal(struct ibudget_queue *q, const struct ibudget_sent_signal *signal)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&q->lock, flags);
	if (q->nr_signals < IBUDGET_MAX_SIGNALS / (signal->sender ? 2 : 1))
		q->signals[q->nr_signals++] = *signal;
	WRITE_ONCE(q->reports, q->reports + 1);
	ibudget_queue_add_busy(q, 0);
	raw_spin_unlock_irqrestore(&q->lock, flags);
}

static void take_signal(struct ibudget_queue *q, struct ibudget_event *event)
{
	const struct ibudget_sent_signal *first = q->signals;

	lockdep_assert_held(&q->lock);
	event->type = IBUDGET_EVENT_SIGNAL;
	event->thread = first->thread;
	event->detail = first->number;
	event->args[IBUDGET_SIGNAL_SENDER] = first->sender;
	event->args[IBUDGET_SIGNAL_TO_THREAD] = first->to_thread;
	event->args[IBUDGET_SIGNAL_CODE] = first->code;
	event->args[IBUDGET_SIGNAL_VALUE] = first->value;
	memmove(q->signals, first + 1, --q->nr_signals * sizeof(*first));
}

/* Returns whether @slot was queued. Its reference is then the caller's to put. */
bool ibudget_queue_withdraw(struct ibudget_queue *q, struct ibudget_queued_event *slot)
{
	bool queued;

	raw_spin_lock_irq(&q->lock);
	queued = !list_empty(&slot->node);
	list_del_init(&slot->node);
	raw_spin_unlock_irq(&q->lock);
	return queued;
}

/* Returns false if the queue is empty. Unless @refs is NULL, it is the caller's to put. */
bool ibudget_queue_take(struct ibudget_queue *q, struct ibudget_event *event, refcount_t **refs)
{
	struct ibudget_queued_event *slot;

	*refs = NULL;
	raw_spin_lock_irq(&q->lock);
	slot = list_first_entry_or_null(&q->events, struct ibudget_queued_event, node);
	if (slot)
		*event = slot->event;
	if (slot == &q->quiet && q->nr_signals) {
		take_signal(q, event);
	} else if (slot) {
		if (!slot->parts || !ibudget_percpu_take(slot->parts, event)) {
			list_del_init(&slot->node);
			*refs = slot->refs;
		}
		if (slot == &q->quiet) {
			event->detail = xchg(&q->outside_signal, 0);
			event->flags = xchg(&q->has_halt, 0) ? IBUDGET_E_HALTED : 0;
		}
	}
	raw_spin_unlock_irq(&q->lock);
	return slot;
}
