// SPDX-License-Identifier: GPL-2.0
/* IBUDGET_NL_LIST: the threads that the caller may know of. */

#include "entry/entry.h"
#include "thread/thread.h"

static bool may_list(struct ibudget_thread *t, struct sk_buff *request)
{
	if (ibudget_budget_has_ended(&t->budget) || !task_pid_vnr(t->task) ||
	    !ibudget_thread_is_owners(t))
		return false;
	return ibudget_may_see(&t->session->owner, t->task) ||
	       netlink_capable(request, CAP_NET_ADMIN);
}

static int list_thread(struct ibudget_thread *t, struct sk_buff *skb, struct netlink_callback *dump)
{
	struct ibudget_snapshot snapshot = ibudget_thread_snapshot(t, 0);

	/* The thread may be in a long page fault with its lock, but then it has just collected. */
	if (mutex_trylock(&t->lock)) {
		snapshot =
			ibudget_thread_snapshot(t, ibudget_counter_peek(&t->clocks.instructions));
		mutex_unlock(&t->lock);
	}
	return ibudget_netlink_list(&snapshot, skb, dump);
}

int ibudget_list_threads(struct sk_buff *skb, struct netlink_callback *dump)
{
	struct ibudget_cursor *cursor = (struct ibudget_cursor *)dump->ctx;
	struct ibudget_cursor next = *cursor;
	struct ibudget_thread *t;

	BUILD_BUG_ON(sizeof(*cursor) > sizeof(dump->ctx));
	while ((t = ibudget_thread_next(&next))) {
		int error = may_list(t, dump->skb) ? list_thread(t, skb, dump) : 0;

		ibudget_thread_put(t);
		if (error)
			break;
		*cursor = next;
		cond_resched();
	}
	return skb->len;
}
