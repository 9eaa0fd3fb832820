// SPDX-License-Identifier: GPL-2.0

#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "base/unload.h"
#include "thread/session.h"

#define SESSION_BYTES kmalloc_size_roundup(sizeof(struct ibudget_session))

struct ibudget_session *ibudget_session_create(void)
{
	struct ibudget_quota *quota = ibudget_quota_get(SESSION_BYTES);
	struct ibudget_session *s;

	if (IS_ERR(quota))
		return ERR_CAST(quota);
	s = kzalloc(sizeof(*s), GFP_KERNEL_ACCOUNT);
	if (!s) {
		ibudget_quota_put(quota, SESSION_BYTES);
		return ERR_PTR(-ENOMEM);
	}
	s->quota = quota;
	refcount_set(&s->refs, 1);
	ibudget_owner_init(&s->owner);
	s->pid_ns = get_pid_ns(task_active_pid_ns(current));
	ibudget_queue_init(&s->queue);
	ibudget_baton_init(&s->baton);
	ibudget_company_init(&s->company);
	ibudget_unload_block();
	return s;
}

void ibudget_session_put(struct ibudget_session *s)
{
	might_sleep();
	if (!refcount_dec_and_test(&s->refs))
		return;
	irq_work_sync(&s->queue.wake_readers);
	ibudget_baton_drop(&s->baton);
	/* A mapping of the log holds the file, and so a reference. */
	if (s->log)
		ibudget_log_destroy(s->log, s->quota);
	put_pid_ns(s->pid_ns);
	ibudget_owner_destroy(&s->owner);
	ibudget_quota_put(s->quota, SESSION_BYTES);
	kfree(s);
	ibudget_unload_unblock();
}
