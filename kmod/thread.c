// SPDX-License-Identifier: GPL-2.0

#include <linux/module.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/task_work.h>
#include <asm/syscall.h>

#include "defer.h"
#include "hooks.h"
#include "main.h"
#include "quota.h"
#include "run.h"
#include "thread.h"

#define RETRY_DELAY (HZ / 50)
#define RELEASE_PATIENCE (5 * HZ)
#define THREAD_BYTES kmalloc_size_roundup(sizeof(struct ibudget_thread))

/* Threads that are not released, by task. Readers use RCU. */
static DEFINE_HASHTABLE(threads, 10);
static DEFINE_RAW_SPINLOCK(threads_lock);

/* Under rcu_read_lock(), which keeps the result in memory. */
struct ibudget_thread *ibudget_thread_find(const struct task_struct *task)
{
	struct ibudget_thread *t;

	hash_for_each_possible_rcu(threads, t, by_task, (unsigned long)task)
		if (t->task == task)
			return t;
	return NULL;
}

static struct ibudget_thread *next_in_bucket(const struct ibudget_cursor *cursor)
{
	struct ibudget_thread *t, *next = NULL;

	hlist_for_each_entry_rcu(t, &threads[cursor->bucket], by_task)
		if ((unsigned long)t->task > cursor->last_task && (!next || t->task < next->task))
			next = t;
	return next;
}

/* Returns a reference, or NULL at the end. */
struct ibudget_thread *ibudget_thread_next(struct ibudget_cursor *cursor)
{
	struct ibudget_thread *t = NULL;

	rcu_read_lock();
	while (cursor->bucket < HASH_SIZE(threads) && !(t = next_in_bucket(cursor)))
		*cursor = (struct ibudget_cursor){ .bucket = cursor->bucket + 1 };
	if (t) {
		cursor->last_task = (unsigned long)t->task;
		ibudget_thread_get(t);
	}
	rcu_read_unlock();
	return t;
}

/* Sleeps, if the reference is the last. */
void ibudget_thread_put(struct ibudget_thread *t)
{
	struct ibudget_session *s = t->session;

	if (!refcount_dec_and_test(&t->refs))
		return;
	ibudget_cpus_destroy(t);
	kvfree(t->points);
	kvfree(t->order.points);
	put_task_struct(t->task);
	ibudget_quota_remove_thread(s->quota, THREAD_BYTES + t->room_for_points);
	kfree(t);
	ibudget_session_put(s);
}

/*
 * A thread that was armed with no stop is taken to be in a system call until sys_exit, or its
 * registers, show that it is not. They cannot tell a call that runs task work, as io_uring's do, from
 * one that was just past sys_exit. So the guard calls it again, should it get to its next instruction.
 */
static void find_out_if_in_call(struct ibudget_thread *t)
{
	struct ibudget_machine *m = &t->machine;

	mutex_lock(&t->lock);
	if (t->released || (current->flags & PF_EXITING))
		goto unlock;
	if (m->in_syscall && syscall_get_nr(current, current_pt_regs()) != -1) {
		if (ibudget_arch_guard(t))
			goto unlock;
		ibudget_machine_lose(m);
		/* Also for a count that a later order starts. */
		m->inexact = true;
	}
	ibudget_breakpoints_clear(t);
	m->in_syscall = false;
	t->may_be_in_call = false;
unlock:
	mutex_unlock(&t->lock);
}

static void answer_call(struct callback_head *call)
{
	struct ibudget_thread *t = container_of(call, struct ibudget_thread, call);
	bool wants_plan;

	/* Go last: a hold must not keep other work, such as closing a file, waiting behind it. */
	if (call->next && ibudget_defer_add(current, call, true))
		return;
	raw_spin_lock_irq(&t->call_lock);
	t->called = false;
	wants_plan = t->wants_plan;
	t->wants_plan = false;
	raw_spin_unlock_irq(&t->call_lock);
	if (t->may_be_in_call)
		find_out_if_in_call(t);
	if (wants_plan || !ibudget_run_switch_in(t))
		ibudget_run(t);
	ibudget_thread_put(t);
}

static bool queue_call(struct ibudget_thread *t, bool wants_plan, bool from_exit)
{
	unsigned long flags;
	bool called;

	raw_spin_lock_irqsave(&t->call_lock, flags);
	if (!t->called && ibudget_defer_add(t->task, &t->call, from_exit)) {
		ibudget_thread_get(t);
		t->called = true;
	}
	t->wants_plan |= wants_plan;
	called = t->called;
	raw_spin_unlock_irqrestore(&t->call_lock, flags);
	return called;
}

/*
 * Have the thread enter ibudget_run() before its next user instruction. Any context but NMI; under
 * scheduler locks only from the thread itself. Returns false if the thread is exiting.
 */
bool ibudget_thread_call(struct ibudget_thread *t)
{
	return queue_call(t, true, false);
}

/* The same, but only if a context switch has upset its plan. */
void ibudget_thread_call_to_check(struct ibudget_thread *t)
{
	queue_call(t, false, false);
}

void ibudget_thread_call_from_exit(struct ibudget_thread *t)
{
	queue_call(t, true, true);
}

/* No hook can call the thread any more. One that sleeps or is stopped must not keep us loaded. */
static void reap(struct work_struct *work)
{
	struct ibudget_thread *t = container_of(to_rcu_work(work), struct ibudget_thread, reap);

	if (ibudget_defer_remove(t->task, &t->call))
		ibudget_thread_put(t);
	ibudget_thread_put(t);
}

/* Returns whether this call ended the thread. */
bool ibudget_thread_end(struct ibudget_thread *t)
{
	return !atomic_xchg(&t->ended, true);
}

/* Under t->lock, for a thread that has ended and is not entangled. */
void ibudget_thread_release(struct ibudget_thread *t)
{
	if (t->released)
		return;
	ibudget_netlink_cancelled(t);
	WRITE_ONCE(t->released, true);
	t->held = false;
	ibudget_turn_set_still(t, false);
	ibudget_counter_destroy(&t->counter);
	ibudget_breakpoints_clear(t);
	ibudget_log_leave(t);
	ibudget_session_remove(t->session, t);

	raw_spin_lock(&threads_lock);
	hash_del_rcu(&t->by_task);
	raw_spin_unlock(&threads_lock);

	ibudget_turn_set_busy(t, false);
	wake_up(&t->hold);
	ibudget_hooks_put();
	queue_rcu_work(ibudget_workqueue, &t->reap);
	module_put(THIS_MODULE);
}

/* Under t->lock. Whether the thread has something of ours that only it can take off. */
static bool is_entangled(struct ibudget_thread *t)
{
	/* Pairs with the thread's store, which follows its last change to its registers. */
	bool altered = smp_load_acquire(&t->mid_step) || smp_load_acquire(&t->syscall.patched);

	return altered || (!t->waiting && t->masks.set_aside) || READ_ONCE(t->turn.dying);
}

/*
 * Under t->lock if @locked. An entangled thread releases itself when called, unless it gets into a
 * long system call first; the retry is for that.
 */
void ibudget_thread_release_or_ask(struct ibudget_thread *t, bool locked)
{
	ibudget_syscall_interrupt(t);
	if (locked && !is_entangled(t)) {
		ibudget_thread_release(t);
		return;
	}
	ibudget_thread_get(t);
	if (!queue_delayed_work(ibudget_workqueue, &t->retry, RETRY_DELAY))
		refcount_dec(&t->refs);
	/* Under RCU, so that reap() comes after any call that is queued here. */
	rcu_read_lock();
	if (!READ_ONCE(t->released))
		ibudget_thread_call(t);
	rcu_read_unlock();
}

/* In the exiting thread, under t->lock. It stays in view of the hooks until it is dead. */
void ibudget_thread_release_when_dead(struct ibudget_thread *t)
{
	WRITE_ONCE(t->turn.dying, true);
	ibudget_thread_release_or_ask(t, true);
}

/* End and release the thread. The thread may hold its lock across a page fault: do not wait. */
void ibudget_thread_dismiss(struct ibudget_thread *t)
{
	bool locked;

	ibudget_thread_end(t);
	wake_up(&t->hold);
	locked = mutex_trylock(&t->lock);
	ibudget_thread_release_or_ask(t, locked);
	if (locked)
		mutex_unlock(&t->lock);
}

/* A budget that has been cancelled in mid-step is in the way of the next until @task has run. */
void ibudget_thread_await_release(const struct task_struct *task)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = ibudget_thread_find(task);
	if (t)
		ibudget_thread_get(t);
	rcu_read_unlock();
	if (!t)
		return;
	if (ibudget_thread_ended(t))
		wait_event_killable_timeout(t->hold, hlist_unhashed_lockless(&t->by_task),
					    RELEASE_PATIENCE);
	ibudget_thread_put(t);
}

static void retry_release(struct work_struct *work)
{
	struct ibudget_thread *t = container_of(work, struct ibudget_thread, retry.work);

	ibudget_thread_dismiss(t);
	ibudget_thread_put(t);
}

struct ibudget_thread *ibudget_thread_create(struct ibudget_session *s, struct task_struct *task,
					     gfp_t gfp)
{
	struct ibudget_thread *t;
	int error = ibudget_quota_add_thread(s->quota, THREAD_BYTES, gfp);

	if (error)
		return ERR_PTR(error);
	t = kzalloc(sizeof(*t), gfp | __GFP_ACCOUNT | __GFP_NOWARN);
	if (!t) {
		ibudget_quota_remove_thread(s->quota, THREAD_BYTES);
		return ERR_PTR(-ENOMEM);
	}
	refcount_set(&t->refs, 1);
	t->task = get_task_struct(task);
	refcount_inc(&s->refs);
	t->session = s;
	init_task_work(&t->call, answer_call);
	raw_spin_lock_init(&t->call_lock);
	init_waitqueue_head(&t->hold);
	INIT_DELAYED_WORK(&t->retry, retry_release);
	INIT_RCU_WORK(&t->reap, reap);
	INIT_LIST_HEAD(&t->news.node);
	INIT_LIST_HEAD(&t->last.node);
	t->news.thread = t;
	t->last.thread = t;
	mutex_init(&t->lock);
	t->announced.limit = IBUDGET_UNLIMITED;
	t->machine.state = IBUDGET_FREE;
	t->machine.engine = IBUDGET_ENGINE_NONE;
	return t;
}

/* On success the thread has taken over the caller's use of the hooks. Does not sleep. */
int ibudget_thread_publish(struct ibudget_thread *t)
{
	int error = -EBUSY;

	/* The session may release the thread as soon as it has it, which then waits for this lock. */
	raw_spin_lock(&threads_lock);
	rcu_read_lock();
	if (!ibudget_thread_find(t->task))
		error = ibudget_session_add(t->session, t);
	if (!error) {
		__module_get(THIS_MODULE);
		ibudget_turn_set_busy(t, true);
		hash_add_rcu(threads, &t->by_task, (unsigned long)t->task);
	}
	rcu_read_unlock();
	raw_spin_unlock(&threads_lock);
	return error;
}

static bool is_in_session(const struct task_struct *task, const struct ibudget_session *s)
{
	const struct ibudget_thread *t = ibudget_thread_find(task);

	return t && t->session == s;
}

/* In @creator's sched_process_fork, under RCU, before @task has run. */
void ibudget_thread_adopt(struct ibudget_thread *creator, struct task_struct *task)
{
	struct ibudget_session *s = creator->session;
	struct ibudget_thread *t;
	struct ibudget_event missed;
	int error;

	if (!ibudget_hooks_get_again())
		return;
	t = ibudget_thread_create(s, task, GFP_ATOMIC);
	if (IS_ERR(t)) {
		error = PTR_ERR(t);
	} else {
		t->creator = creator->number;
		t->flags = creator->flags;
		t->exit_kill = READ_ONCE(creator->exit_kill);
		t->turn.enabled = creator->turn.enabled;
		t->machine.announce = IBUDGET_EVENT_BORN;
		if (ibudget_memory_is_granted(creator))
			ibudget_memory_grant(t, task->self_exec_id);
		error = ibudget_thread_publish(t);
		if (!error) {
			if (t->turn.enabled)
				ibudget_machine_end_turn(&creator->machine);
			ibudget_thread_call(t);
			return;
		}
		queue_rcu_work(ibudget_workqueue, &t->reap);
	}
	ibudget_hooks_put();
	/* The owner may have seen it in /proc, and attached to it first. */
	if (is_in_session(task, s))
		return;
	ibudget_thread_describe(creator, IBUDGET_EVENT_MISSED, &missed);
	missed.detail = -error;
	ibudget_session_post(s, &s->missed, &missed);
}

/* Everything but the registers. Any context but NMI. */
void ibudget_thread_describe(struct ibudget_thread *t, u32 type, struct ibudget_event *event)
{
	struct pid_namespace *ns = t->session->pid_ns;

	*event = (struct ibudget_event){
		.size = sizeof(*event),
		.type = type,
		.flags = READ_ONCE(t->machine.inexact) ? IBUDGET_E_INEXACT : 0,
		.thread = t->number,
		.tid = task_pid_nr_ns(t->task, ns),
		.pid = task_tgid_nr_ns(t->task, ns),
		.engine = READ_ONCE(t->machine.engine),
		.threads = READ_ONCE(t->session->last_thread),
		.instructions = READ_ONCE(t->machine.done),
		.steps = READ_ONCE(t->machine.steps),
	};
	if (event->engine == IBUDGET_ENGINE_PMU && ibudget_arch_has_hit_uprobe(t->task))
		event->flags |= IBUDGET_E_INEXACT;
	ibudget_counter_describe(&t->counter, event);
	/* The owner may answer the event with a copy. */
	if (t->task == current)
		ibudget_memory_note_keys(t);
	/* With no lock, a name that is being changed may be torn, but it still ends. */
	if (type != IBUDGET_EVENT_DENIED)
		strscpy_pad(event->name, t->task->comm, sizeof(event->name));
}

/* The count, with what a peek at the counter has found since the thread last collected. */
u64 ibudget_thread_count(struct ibudget_thread *t, u64 uncollected)
{
	return READ_ONCE(t->machine.done) + uncollected -
	       min(uncollected, READ_ONCE(t->machine.refund));
}
