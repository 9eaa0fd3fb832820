/* SPDX-License-Identifier: GPL-2.0 */
/* One open /dev/ibudget: its owner, its threads and its queue of events. */
#ifndef IBUDGET_SESSION_H
#define IBUDGET_SESSION_H

#include <linux/hashtable.h>
#include <linux/ibudget.h>
#include <linux/irq_work.h>
#include <linux/refcount.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "access.h"

struct ibudget_thread;

/* Room for one event. Each is part of the object that reports, so reporting never allocates. */
struct ibudget_notice {
	struct list_head node; /* in the queue, which then holds a reference to @thread */
	struct ibudget_thread *thread;
	struct ibudget_event event;
};

/* The file holds a reference, and so does each thread and a queued @close_work. */
struct ibudget_session {
	refcount_t refs;
	struct ibudget_owner owner;
	struct pid_namespace *pid_ns;
	struct ibudget_quota *quota;
	struct hlist_node by_owner;
	struct work_struct close_work;
	wait_queue_head_t readers;
	struct irq_work wake_readers;

	raw_spinlock_t lock; /* guards the rest, and the events in queued notices */
	bool closed;
	u32 last_thread;
	DECLARE_HASHTABLE(threads, 6);
	struct list_head queue;
	struct ibudget_notice missed;
	struct ibudget_notice quiet;
	unsigned int busy; /* threads that take turns and are not at rest */
	u64 stirs; /* how often a thread has ceased to be still */

	/* Read and written with no lock. */
	struct ibudget_log *log; /* NULL until it is set for good */
	int outside_signal;
	u8 rules[IBUDGET_NR_SYSCALLS];
	u8 behind[IBUDGET_NR_SYSCALLS];
};

struct ibudget_session *ibudget_session_create(void);
void ibudget_session_put(struct ibudget_session *s);
void ibudget_session_close(struct ibudget_session *s);
void ibudget_session_process_died(struct pid *process);

int ibudget_session_add(struct ibudget_session *s, struct ibudget_thread *t);
void ibudget_session_remove(struct ibudget_session *s, struct ibudget_thread *t);
struct ibudget_thread *ibudget_session_find(struct ibudget_session *s, u32 number);

void ibudget_session_post(struct ibudget_session *s, struct ibudget_notice *notice,
			  const struct ibudget_event *event);
void ibudget_session_post_type(struct ibudget_session *s, struct ibudget_notice *notice, u32 type);
void ibudget_session_set_quiet(struct ibudget_session *s, bool quiet);
void ibudget_session_withdraw(struct ibudget_session *s, struct ibudget_notice *notice);
bool ibudget_session_take(struct ibudget_session *s, struct ibudget_event *event);
bool ibudget_session_readable(struct ibudget_session *s);

#endif
