/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The life of a thread under control.
 *
 * Whoever wants something of the thread leaves word and kicks it. The thread then enters
 * ibudget_run() before its next user instruction and acts for itself, so its registers and its
 * state machine need no lock.
 *
 *   created --publish--> live --end--> ended --release--> released --grace period--> freed
 *
 * Ended: no more events or requests. Released: no counter, breakpoint or step is left, and probes
 * no longer find the thread. Anyone can release a thread whose registers, masks and memory are its
 * own.
 *
 * References: one from creation until a grace period after the release, one for a queued kick, one
 * for each queued event, one for a queued @retry, and those of ioctls in progress.
 *
 * The lock order. A lock may be taken under those on earlier lines:
 *
 *   thread->lock                                   mutex; never two of them
 *   exec_update_lock                               the kernel's
 *   probeset->lock, quotas_lock, mmap_lock, perf   may sleep; never two of them by us
 *   baton->lock                                    never taken in an interrupt
 *   threads_lock, open_sessions_lock               raw; never taken in an interrupt
 *   task_lock, siglock, pi_lock, rq->lock          the kernel's, which probes may run under
 *   kick->lock, queue->lock, log->lock,            raw, with interrupts off; never two of them
 *   percpu->lock, company->lock
 */
#ifndef IBUDGET_THREAD_H
#define IBUDGET_THREAD_H

#include "clock/trial.h"
#include "compat/sigmask.h"
#include "report/netlink.h"
#include "report/turn.h"
#include "thread/session.h"
#include "tracee/marks.h"
#include "tracee/memory.h"
#include "tracee/readings.h"

struct ibudget_thread {
	refcount_t refs;
	struct task_struct *task;
	struct ibudget_session *session;
	u32 number;
	u32 creator;
	struct hlist_node by_task;
	struct hlist_node by_number;
	struct delayed_work retry;
	struct rcu_work free_rcu;
	struct ibudget_kick kick;
	struct ibudget_queued_event stop_event; /* its latest */
	struct ibudget_queued_event final_event;
	struct ibudget_turn turn;
	struct ibudget_memory memory;
	struct ibudget_budget budget;
	bool dying; /* it takes turns, has reported its exit, and may yet wake its parent */

	/* Held by the thread in ibudget_run(), except while it waits in a hold. */
	struct mutex lock;
	bool released;
	bool is_tidy; /* it has ended, and its memory needs nothing more */
	bool is_announced; /* netlink's listeners take a budget to be in force */
	u64 announced_limit;
	size_t room_for_points; /* bytes charged to the quota */
	struct ibudget_clocks clocks;
	struct ibudget_percpu *percpu; /* or NULL */
	struct ibudget_breakpoints breakpoints;

	/* Written by the thread alone, once it is published. */
	bool is_planning; /* it is in ibudget_run() */
	struct ibudget_step step;
	struct ibudget_trial trial;
	struct ibudget_syscall syscall;
	struct ibudget_readings readings; /* what is left of them */
	struct ibudget_writer writer;
	struct ibudget_masks masks;
	struct ibudget_faults faults;
};

/* A place in the table of all threads, which holds good while that changes. Zero is the start. */
struct ibudget_cursor {
	unsigned long bucket;
	unsigned long last_task; /* an address, in whose order a bucket is visited */
};

/* The probes that follow threads through the kernel. Each published thread is a user. */
extern struct ibudget_probeset ibudget_thread_probes;

struct ibudget_thread *ibudget_thread_create(struct ibudget_session *s, struct task_struct *task,
					     task_work_func_t on_kick, gfp_t gfp);
int ibudget_thread_publish(struct ibudget_thread *t);
void ibudget_thread_put(struct ibudget_thread *t);

#define IBUDGET_THREAD_HASH_BITS 10
extern DECLARE_HASHTABLE(ibudget_threads, IBUDGET_THREAD_HASH_BITS);

/* Needs no lock. Every system call on the machine asks this, and nearly all get no further. */
static inline bool ibudget_thread_is_absent(const struct task_struct *task)
{
	return hlist_empty(
		&ibudget_threads[hash_min((unsigned long)task, IBUDGET_THREAD_HASH_BITS)]);
}

struct ibudget_thread *ibudget_thread_find(const struct task_struct *task);
/* These return a reference, or NULL. */
struct ibudget_thread *ibudget_thread_get_by_task(const struct task_struct *task);
struct ibudget_thread *ibudget_thread_get_by_number(struct ibudget_session *s, u32 number);
struct ibudget_thread *ibudget_thread_next(struct ibudget_cursor *cursor);
struct ibudget_thread *ibudget_thread_pop(struct ibudget_session *s);
void ibudget_thread_kick_busy(struct ibudget_session *s);

struct ibudget_snapshot ibudget_thread_snapshot(struct ibudget_thread *t, u64 uncollected);
void ibudget_thread_announce(struct ibudget_thread *t, enum ibudget_nl_command command);

bool ibudget_thread_is_untidy(struct ibudget_thread *t);
void ibudget_thread_tidy(struct ibudget_thread *t);
void ibudget_thread_release(struct ibudget_thread *t);
void ibudget_thread_release_async(struct ibudget_thread *t);
void ibudget_thread_cancel(struct ibudget_thread *t);
void ibudget_thread_await_release(const struct task_struct *task);

/* In the thread. A sibling can take the owner's right away at any time. */
static inline void ibudget_thread_check_rights(struct ibudget_thread *t)
{
	if (!ibudget_may_control_current(&t->session->owner))
		ibudget_budget_deny(&t->budget);
}

/* Outside the thread, which may not know yet. */
static inline bool ibudget_thread_is_owners(struct ibudget_thread *t)
{
	return !READ_ONCE(t->budget.denied) && ibudget_may_control(&t->session->owner, t->task);
}

static inline void ibudget_thread_change_turn(struct ibudget_thread *t,
					      enum ibudget_turn_change change)
{
	if (t->budget.takes_turns)
		ibudget_turn_change(&t->turn, &t->session->queue, change);
}

#endif
