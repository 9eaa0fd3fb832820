/* SPDX-License-Identifier: GPL-2.0 */
/* One open /dev/ibudget: its owner, its threads and its queue of events. */
#ifndef IBUDGET_SESSION_H
#define IBUDGET_SESSION_H

#include <linux/hashtable.h>

#include "base/access.h"
#include "report/log.h"
#include "report/relay.h"
#include "tracee/syscall.h"

/* The file holds a reference, and so does each thread and a queued @close_work. */
struct ibudget_session {
	refcount_t refs;
	struct ibudget_owner owner;
	struct pid_namespace *pid_ns;
	struct ibudget_quota *quota;
	struct hlist_node by_owner;
	struct work_struct close_work;
	DECLARE_HASHTABLE(threads, 6); /* by number; kept with the table of all threads */
	struct ibudget_queue queue;
	struct ibudget_baton baton;
	struct ibudget_company company;
	struct ibudget_rules rules;
	atomic64_t readings; /* that its threads have answered themselves */
	bool has_marks; /* for good, from before the first is placed */
	struct ibudget_log *log; /* NULL until it is set for good */
};

struct ibudget_session *ibudget_session_create(void);
void ibudget_session_put(struct ibudget_session *s);

static inline struct ibudget_log *ibudget_session_log(struct ibudget_session *s)
{
	/* Pairs with the cmpxchg() that sets it. */
	return smp_load_acquire(&s->log);
}

#endif
