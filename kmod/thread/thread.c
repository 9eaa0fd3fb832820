// SPDX-License-Identifier: GPL-2.0

#include <linux/module.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "base/unload.h"
#include "compat/task_work.h"
#include "thread/thread.h"

#define RETRY_DELAY (HZ / 50)
#define RELEASE_PATIENCE (5 * HZ)

struct ibudget_probeset ibudget_thread_probes;

/* Threads that are not released, by task. The lock guards each session's table too. */
DEFINE_HASHTABLE(ibudget_threads, IBUDGET_THREAD_HASH_BITS);
static DEFINE_RAW_SPINLOCK(threads_lock);

/* The caller's rcu_read_lock() keeps the result in memory. */
struct ibudget_thread *ibudget_thread_find(const struct task_struct *task)
{
	struct ibudget_thread *t;

	lockdep_assert(rcu_read_lock_held());
	hash_for_each_possible_rcu(ibudget_threads, t, by_task, (unsigned long)task)
		if (t->task == task)
			return t;
	return NULL;
}

/* For a thread in a table, or NULL. */
static struct ibudget_thread *get(struct ibudget_thread *t)
{
	if (t)
		refcount_inc(&t->refs);
	return t;
}

struct ibudget_thread *ibudget_thread_get_by_task(const struct task_struct *task)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = get(ibudget_thread_find(task));
	rcu_read_unlock();
	return t;
}

struct ibudget_thread *ibudget_thread_get_by_number(struct ibudget_session *s, u32 number)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	hash_for_each_possible_rcu(s->threads, t, by_number, number)
		if (t->number == number)
			break;
	get(t);
	rcu_read_unlock();
	return t;
}

/* Under rcu_read_lock(), in any context but NMI, and under no lock of the scheduler's. */
void ibudget_thread_kick_busy(struct ibudget_session *s)
{
	struct ibudget_thread *t;
	unsigned int i;

	hash_for_each_rcu(s->threads, i, t, by_number)
		if (READ_ONCE(t->turn.busy))
			ibudget_kick(&t->kick);
}

static struct ibudget_thread *next_in_bucket(const struct ibudget_cursor *cursor)
{
	struct ibudget_thread *t, *next = NULL;

	hlist_for_each_entry_rcu(t, &ibudget_threads[cursor->bucket], by_task)
		if ((unsigned long)t->task > cursor->last_task && (!next || t->task < next->task))
			next = t;
	return next;
}

struct ibudget_thread *ibudget_thread_next(struct ibudget_cursor *cursor)
{
	struct ibudget_thread *t = NULL;

	rcu_read_lock();
	while (cursor->bucket < HASH_SIZE(ibudget_threads) && !(t = next_in_bucket(cursor)))
		*cursor = (struct ibudget_cursor){ .bucket = cursor->bucket + 1 };
	if (get(t))
		cursor->last_task = (unsigned long)t->task;
	rcu_read_unlock();
	return t;
}

/* Takes any one thread out of the session's table. */
struct ibudget_thread *ibudget_thread_pop(struct ibudget_session *s)
{
	struct ibudget_thread *t = NULL;
	unsigned int i;

	raw_spin_lock(&threads_lock);
	for (i = 0; i < HASH_SIZE(s->threads) && !t; i++)
		t = hlist_entry_safe(s->threads[i].first, struct ibudget_thread, by_number);
	if (get(t))
		hash_del_rcu(&t->by_number);
	raw_spin_unlock(&threads_lock);
	return t;
}

void ibudget_thread_put(struct ibudget_thread *t)
{
	struct ibudget_session *s = t->session;

	if (!refcount_dec_and_test(&t->refs))
		return;
	might_sleep();
	if (t->percpu)
		ibudget_quota_free(s->quota, t->percpu, IBUDGET_PERCPU_BYTES);
	kvfree(t->budget.points);
	kvfree(t->budget.request.points);
	put_task_struct(t->task);
	ibudget_quota_refund(s->quota, t->room_for_points);
	ibudget_quota_free(s->quota, t, sizeof(*t));
	ibudget_quota_remove_thread(s->quota);
	ibudget_session_put(s);
}

struct ibudget_snapshot ibudget_thread_snapshot(struct ibudget_thread *t, u64 uncollected)
{
	return (struct ibudget_snapshot){
		.task = t->task,
		.owner = &t->session->owner,
		.number = t->number,
		.engine = READ_ONCE(t->budget.engine),
		.state = READ_ONCE(t->budget.state),
		.instructions = ibudget_budget_count(&t->budget, uncollected),
		.limit = READ_ONCE(t->announced_limit),
	};
}

/* Tell netlink's listeners that a budget has begun, or that one which they know of has ended. */
void ibudget_thread_announce(struct ibudget_thread *t, enum ibudget_nl_command command)
{
	struct ibudget_snapshot snapshot;

	lockdep_assert_held(&t->lock);
	if (command != IBUDGET_NL_ARMED && !t->is_announced)
		return;
	t->is_announced = command == IBUDGET_NL_ARMED;
	if (!ibudget_netlink_has_listeners())
		return;
	snapshot = ibudget_thread_snapshot(t, ibudget_counter_peek(&t->clocks.instructions));
	ibudget_netlink_announce(&snapshot, command);
}

/* No probe can kick the thread any more. One that sleeps or is stopped must not keep us loaded. */
static void free_rcu(struct work_struct *work)
{
	struct ibudget_thread *t = container_of(to_rcu_work(work), struct ibudget_thread, free_rcu);

	if (ibudget_task_work_cancel(t->task, &t->kick.work))
		ibudget_thread_put(t);
	ibudget_thread_put(t);
}

/* Whether its memory may have marks, or lack its parting word. */
bool ibudget_thread_is_untidy(struct ibudget_thread *t)
{
	return (READ_ONCE(t->session->has_marks) || READ_ONCE(t->memory.parting_address)) &&
	       !READ_ONCE(t->is_tidy) && !(READ_ONCE(t->task->flags) & PF_EXITING);
}

/* In a system call, or stopped: not in the middle of a fork. */
static bool is_asleep(struct task_struct *task)
{
	return READ_ONCE(task->__state) &
	       (TASK_INTERRUPTIBLE | __TASK_STOPPED | __TASK_TRACED | TASK_FROZEN);
}

/*
 * For a thread that is about to be released. From outside, that is only done with if the thread
 * sleeps: the child of a fork that is under way would keep the marks, and no probe would see it.
 */
void ibudget_thread_tidy(struct ibudget_thread *t)
{
	lockdep_assert_held(&t->lock);
	if (!ibudget_thread_is_untidy(t) || (t->task != current && !is_asleep(t->task)))
		return;
	if (READ_ONCE(t->session->has_marks))
		ibudget_marks_remove(t->task);
	ibudget_memory_part(&t->memory);
	WRITE_ONCE(t->is_tidy, t->task == current || is_asleep(t->task));
}

/* For a thread that has ended. In any other thread, only if it need not release itself. */
void ibudget_thread_release(struct ibudget_thread *t)
{
	lockdep_assert_held(&t->lock);
	if (t->released)
		return;
	ibudget_thread_announce(t, IBUDGET_NL_CANCELLED);
	WRITE_ONCE(t->released, true);
	ibudget_company_leave(&t->step.member);
	ibudget_clocks_each(&t->clocks, ibudget_counter_destroy);
	ibudget_breakpoints_free(&t->breakpoints);
	ibudget_log_leave(&t->writer);

	raw_spin_lock(&threads_lock);
	hash_del_rcu(&t->by_number);
	hash_del_rcu(&t->by_task);
	raw_spin_unlock(&threads_lock);

	ibudget_thread_change_turn(t, IBUDGET_TURN_OVER);
	wake_up(&t->kick.hold);
	ibudget_probeset_put(&ibudget_thread_probes);
	queue_rcu_work(ibudget_workqueue, &t->free_rcu);
	module_put(THIS_MODULE);
}

/* Whether the thread has something of ours that only it can take off. */
static bool must_release_itself(struct ibudget_thread *t)
{
	/* Pairs with the thread's store, which follows its last change to its registers. */
	if (smp_load_acquire(&t->budget.mid_step) || smp_load_acquire(&t->syscall.patched))
		return true;
	/* Likewise for its mask. */
	if (smp_load_acquire(&t->masks.shut_out))
		return true;
	return (!t->budget.waiting && t->masks.set_aside) || READ_ONCE(t->dying) ||
	       ibudget_thread_is_untidy(t);
}

/* It releases itself when kicked, unless it gets into a long system call first: hence the retry. */
static void ask_for_release(struct ibudget_thread *t)
{
	ibudget_syscall_interrupt(&t->syscall, t->task);
	if (!queue_delayed_work(ibudget_slow_workqueue, &get(t)->retry, RETRY_DELAY))
		refcount_dec(&t->refs);
	/* Under RCU, so that free_rcu() comes after any kick that is queued here. */
	rcu_read_lock();
	if (!READ_ONCE(t->released))
		ibudget_kick(&t->kick);
	rcu_read_unlock();
	wake_up(&t->kick.hold);
}

/* Release a thread that has ended: at once if that can be done. */
void ibudget_thread_release_async(struct ibudget_thread *t)
{
	lockdep_assert_held(&t->lock);
	if (!t->released && must_release_itself(t))
		ask_for_release(t);
	else
		ibudget_thread_release(t);
}

/* End and release the thread. The thread may hold its lock across a page fault: do not wait. */
void ibudget_thread_cancel(struct ibudget_thread *t)
{
	might_sleep();
	ibudget_budget_mark_ended(&t->budget);
	wake_up(&t->kick.hold);
	if (!mutex_trylock(&t->lock)) {
		ask_for_release(t);
		return;
	}
	ibudget_thread_release_async(t);
	mutex_unlock(&t->lock);
}

/* A budget that has been cancelled in mid-step is in the way of the next until @task has run. */
void ibudget_thread_await_release(const struct task_struct *task)
{
	struct ibudget_thread *t = ibudget_thread_get_by_task(task);

	if (!t)
		return;
	if (ibudget_budget_has_ended(&t->budget))
		wait_event_killable_timeout(t->kick.hold, hlist_unhashed_lockless(&t->by_task),
					    RELEASE_PATIENCE);
	ibudget_thread_put(t);
}

static void retry_release(struct work_struct *work)
{
	struct ibudget_thread *t = container_of(work, struct ibudget_thread, retry.work);

	/* That can wait for a page, so nobody does it who closes a file. */
	if (mutex_trylock(&t->lock)) {
		if (!t->released)
			ibudget_thread_tidy(t);
		mutex_unlock(&t->lock);
	}
	ibudget_thread_cancel(t);
	ibudget_thread_put(t);
}

static void connect_parts(struct ibudget_thread *t, struct ibudget_session *s)
{
	t->clocks.instructions.kick = &t->kick;
	t->clocks.instructions.syscalls = &t->budget.syscalls;
	t->clocks.branches.kick = &t->kick;
	t->breakpoints.kick = &t->kick;
	t->memory.kick = &t->kick;
	t->memory.owner = &s->owner;
	t->memory.budget = &t->budget;
	t->syscall.rules = &s->rules;
	t->syscall.budget = &t->budget;
	ibudget_queued_event_init(&t->stop_event, &t->refs);
	ibudget_queued_event_init(&t->final_event, &t->refs);
	ibudget_company_join(&t->step.member, &s->company, t->task);
}

struct ibudget_thread *ibudget_thread_create(struct ibudget_session *s, struct task_struct *task,
					     task_work_func_t on_kick, gfp_t gfp)
{
	struct ibudget_thread *t;

	if (ibudget_quota_add_thread(s->quota, gfp))
		return ERR_PTR(-EUSERS);
	t = ibudget_quota_alloc(s->quota, sizeof(*t), gfp);
	if (IS_ERR(t)) {
		ibudget_quota_remove_thread(s->quota);
		return t;
	}
	refcount_set(&t->refs, 1);
	t->task = get_task_struct(task);
	refcount_inc(&s->refs);
	t->session = s;
	t->announced_limit = IBUDGET_UNLIMITED;
	INIT_DELAYED_WORK(&t->retry, retry_release);
	INIT_RCU_WORK(&t->free_rcu, free_rcu);
	mutex_init(&t->lock);
	ibudget_kick_init(&t->kick, task, &t->refs, on_kick);
	ibudget_budget_init(&t->budget);
	connect_parts(t, s);
	return t;
}

/* Numbers the thread, which takes over the caller's use of the probes. Does not sleep. */
int ibudget_thread_publish(struct ibudget_thread *t)
{
	struct ibudget_queue *queue = &t->session->queue;
	int error = 0;

	/* A session that is closing takes this lock afterwards, and so finds the thread. */
	raw_spin_lock(&threads_lock);
	rcu_read_lock();
	if (ibudget_thread_find(t->task)) {
		error = -EBUSY;
	} else if (READ_ONCE(queue->closed)) {
		error = -EPIPE;
	} else if (queue->last_thread == INT_MAX) {
		error = -EUSERS;
	} else {
		t->number = queue->last_thread + 1;
		WRITE_ONCE(queue->last_thread, t->number);
		__module_get(THIS_MODULE);
		ibudget_thread_change_turn(t, IBUDGET_TURN_BEGINS);
		hash_add_rcu(t->session->threads, &t->by_number, t->number);
		hash_add_rcu(ibudget_threads, &t->by_task, (unsigned long)t->task);
	}
	rcu_read_unlock();
	raw_spin_unlock(&threads_lock);
	return error;
}
