// SPDX-License-Identifier: GPL-2.0

#include "report/turn.h"

static void set_busy(struct ibudget_turn *turn, struct ibudget_queue *q, bool busy)
{
	busy = busy && !turn->over;
	if (turn->busy == busy)
		return;
	WRITE_ONCE(turn->busy, busy);
	ibudget_queue_add_busy(q, busy ? 1 : -1);
}

void ibudget_turn_change(struct ibudget_turn *turn, struct ibudget_queue *q,
			 enum ibudget_turn_change change)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&q->lock, flags);
	if (change == IBUDGET_TURN_WOKEN) {
		turn->waking = false;
	} else {
		turn->over |= change == IBUDGET_TURN_OVER;
		WRITE_ONCE(turn->waker, 0);
		set_busy(turn, q, true);
	}
	raw_spin_unlock_irqrestore(&q->lock, flags);
}

/* In sched_waking: the thread may not have been switched out yet. Returns whether it was at rest. */
bool ibudget_turn_waking(struct ibudget_turn *turn, struct ibudget_queue *q, u32 waker)
{
	unsigned long flags;
	bool rested;

	raw_spin_lock_irqsave(&q->lock, flags);
	turn->waking = true;
	rested = !turn->busy;
	if (rested)
		WRITE_ONCE(turn->waker, waker);
	set_busy(turn, q, true);
	raw_spin_unlock_irqrestore(&q->lock, flags);
	return rested;
}

/* In its sched_switch. A hold is looked at under the lock, which a request takes once it is made. */
void ibudget_turn_sleeps(struct ibudget_turn *turn, struct ibudget_queue *q, bool is_blocked,
			 const struct ibudget_budget *b, enum ibudget_sleep sleep)
{
	lockdep_assert_irqs_disabled();
	raw_spin_lock(&q->lock);
	if (!turn->waking && (is_blocked || ibudget_budget_rests_in_hold(b, sleep)))
		set_busy(turn, q, false);
	raw_spin_unlock(&q->lock);
}
