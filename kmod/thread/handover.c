// SPDX-License-Identifier: GPL-2.0

#include <linux/uaccess.h>

#include "thread/handover.h"

void ibudget_handover_withdraw_stop(struct ibudget_thread *t)
{
	if (ibudget_queue_withdraw(&t->session->queue, &t->stop_event))
		ibudget_thread_put(t);
}

/* Takes the points of @request, which has been checked. The caller has a reference. */
void ibudget_handover_and_unlock(struct ibudget_thread *t, struct ibudget_pending_request *request)
{
	bool was_held = t->budget.held, is_waiting = t->budget.waiting;

	lockdep_assert_held(&t->lock);
	ibudget_budget_submit(&t->budget, request);
	if (was_held)
		ibudget_thread_change_turn(t, IBUDGET_TURN_BEGINS);
	ibudget_handover_withdraw_stop(t);
	if (!is_waiting)
		ibudget_kick(&t->kick);
	mutex_unlock(&t->lock);
	/* The lock is the first thing that it wants. The caller is about to wait for it. */
	if (is_waiting)
		wake_up_interruptible_sync(&t->kick.hold);
}

static bool pass_to(struct ibudget_thread *next, struct ibudget_pending_relay *relay, u32 leg,
		    const struct ibudget_event *stop)
{
	struct ibudget_session *s = next->session;

	/* One that is not held may have its lock for long. An interruptible sleep would be rest. */
	if (!READ_ONCE(next->budget.held) || mutex_lock_killable(&next->lock))
		return false;
	if (!next->budget.held || ibudget_budget_has_ended(&next->budget) ||
	    !ibudget_thread_is_owners(next) ||
	    !ibudget_baton_pass(&s->baton, relay, leg, &s->queue, stop)) {
		mutex_unlock(&next->lock);
		return false;
	}
	ibudget_handover_and_unlock(next, &relay->legs[leg].request);
	return true;
}

/* Rights come last: a sibling may hide the process, and the relay's end must then tell nothing. */
static bool guard_is_clear(struct ibudget_thread *t, unsigned long guard)
{
	u64 word;

	return !guard || (ibudget_memory_is_granted(&t->memory) &&
			  !copy_from_user_nofault(&word, (void __user *)guard, sizeof(word)) &&
			  !word && ibudget_may_control_current(&t->session->owner));
}

/*
 * In a thread that has come to a hold, with no lock, since the next leg may be its own. Puts the
 * reference of its claim, and reports its @stop one way or the other.
 */
void ibudget_handover_in_relay(struct ibudget_thread *t, struct ibudget_pending_relay *relay,
			       u32 next_leg, const struct ibudget_event *stop)
{
	struct ibudget_thread *next =
		ibudget_thread_get_by_number(t->session, relay->legs[next_leg].thread);
	bool has_passed = next && guard_is_clear(t, relay->legs[next_leg - 1].guard) &&
			  pass_to(next, relay, next_leg, stop);

	if (next)
		ibudget_thread_put(next);
	ibudget_relay_put(relay);
	if (has_passed)
		return;
	mutex_lock(&t->lock);
	/* A request or a cancel would have withdrawn it. */
	if (t->budget.held && !ibudget_budget_has_ended(&t->budget))
		ibudget_queue_post(&t->session->queue, &t->stop_event, stop, false);
	mutex_unlock(&t->lock);
}
