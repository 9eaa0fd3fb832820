// SPDX-License-Identifier: GPL-2.0

#include <linux/slab.h>

#include "hooks.h"
#include "quota.h"
#include "request.h"
#include "thread.h"

/* The thread has yet to take @earlier, which @order replaces. What was promised must still hold. */
static void carry_over(struct ibudget_order *order, struct ibudget_order *earlier)
{
	order->call = earlier->call;
	order->result = earlier->result;
	order->substitute = earlier->substitute;
	if ((order->flags & IBUDGET_F_KEEP_POINTS) && !(earlier->flags & IBUDGET_F_KEEP_POINTS)) {
		order->flags &= ~IBUDGET_F_KEEP_POINTS;
		swap(order->points, earlier->points);
	}
}

/* A thread can have two lists, the one in force and the next. It pays for two of its longest. */
static bool pay_for_points(struct ibudget_thread *t, const struct ibudget_points *points)
{
	size_t room;

	if (!points)
		return true;
	room = 2 * kmalloc_size_roundup(struct_size(points, point, points->count));
	if (room <= t->room_for_points)
		return true;
	if (ibudget_quota_charge(t->session->quota, room - t->room_for_points, GFP_KERNEL))
		return false;
	t->room_for_points = room;
	return true;
}

/* Under t->lock. Takes the order's points if it succeeds. */
static int accept_order(struct ibudget_thread *t, struct ibudget_order *order)
{
	int error;

	if (t->turn.enabled && !(order->flags & IBUDGET_F_HOLD))
		return -EINVAL;
	error = ibudget_syscall_check(t, order->call);
	if (error)
		return error;
	if (!pay_for_points(t, order->points))
		return -EDQUOT;
	error = order->flags & IBUDGET_F_PER_CPU ? ibudget_cpus_create(t) : 0;
	if (error)
		return error;
	if (order->engine == IBUDGET_ENGINE_AUTO || order->engine == IBUDGET_ENGINE_PMU) {
		error = ibudget_counter_create(t, &order->calibration);
		if (error && (error != -ENODEV || order->engine == IBUDGET_ENGINE_PMU))
			return error;
		order->engine = error ? IBUDGET_ENGINE_STEP : IBUDGET_ENGINE_PMU;
	}
	error = order->flags & IBUDGET_F_LOG ? ibudget_log_join(t) : 0;
	if (error)
		return error;
	if (t->has_order)
		carry_over(order, &t->order);
	kvfree(t->order.points);
	t->order = *order;
	order->points = NULL;
	WRITE_ONCE(t->exit_kill, order->flags & IBUDGET_F_EXITKILL);
	WRITE_ONCE(t->has_order, true);
	return 0;
}

/* Another thread, which runs or sleeps with no stop. */
static bool is_astir(const struct task_struct *task)
{
	return task != current && !task_is_traced(task);
}

/* Under t->lock, which keeps the thread from reporting until the checks have been made again. */
static int take_control(struct ibudget_thread *t, struct ibudget_order *order)
{
	const struct ibudget_owner *owner = &t->session->owner;
	int error;

	t->turn.enabled = order->flags & IBUDGET_F_TURNS;
	t->may_be_in_call = is_astir(t->task);
	t->machine.in_syscall = t->may_be_in_call;
	/* If it is asleep, nothing would report that. */
	if (t->may_be_in_call && t->turn.enabled)
		return -EPERM;
	error = accept_order(t, order);
	if (error)
		return error;
	t->flags = order->flags;
	t->machine.engine = order->engine;
	/* It may be long until it takes the order. */
	if (t->may_be_in_call && order->engine != IBUDGET_ENGINE_NONE)
		t->announced.limit = order->count;
	if (order->flags & IBUDGET_F_AT_EXEC)
		t->machine.state = IBUDGET_AWAITING_EXEC;

	error = ibudget_hooks_get();
	if (error)
		return error;
	ibudget_thread_get(t);
	error = ibudget_thread_publish(t);
	if (error) {
		refcount_dec(&t->refs);
		ibudget_hooks_put();
		return error;
	}

	/* Only from here on do the hooks see the thread's exec or exit, and the owner's death. */
	if (!ibudget_owner_alive(owner))
		error = -EPIPE;
	else if (!ibudget_may_arm(t->task) || (is_astir(t->task) && !t->may_be_in_call) ||
		 !ibudget_thread_call(t))
		error = -ESRCH;
	if (error) {
		ibudget_thread_end(t);
		ibudget_thread_release(t);
	}
	return error;
}

/* Returns the thread's number. */
int ibudget_request_arm(struct ibudget_session *s, struct task_struct *task,
			struct ibudget_order *order)
{
	/* Ahead of the check: behind it the tracer may detach, and the thread run another program. */
	u64 exec_id = smp_load_acquire(&task->self_exec_id);
	struct ibudget_thread *t;
	int result;

	if (!ibudget_may_arm(task) || !ibudget_may_control(&s->owner, task))
		return -EPERM;
	if (!(order->flags & IBUDGET_F_AT_EXEC) && ibudget_arch_task_is_32bit(task))
		return -ENOEXEC;
	if (is_astir(task))
		ibudget_thread_await_release(task);

	t = ibudget_thread_create(s, task, GFP_KERNEL);
	if (IS_ERR(t))
		return PTR_ERR(t);
	if (order->flags & IBUDGET_F_MEMORY)
		ibudget_memory_grant(t, exec_id);

	mutex_lock(&t->lock);
	result = take_control(t, order) ?: t->number;
	if (result < 0) {
		ibudget_counter_destroy(&t->counter);
		ibudget_log_leave(t);
	}
	mutex_unlock(&t->lock);
	ibudget_thread_put(t);
	return result;
}

static int lock_live(struct ibudget_thread *t)
{
	int error = 0;

	if (mutex_lock_interruptible(&t->lock))
		return -ERESTARTSYS;
	if (ibudget_thread_ended(t))
		error = -ESRCH;
	else if (READ_ONCE(t->denied) || !ibudget_may_control(&t->session->owner, t->task))
		error = -EPERM;
	/* If a sibling has hidden it, the thread does not know yet. It must not stay waiting. */
	if (error == -EPERM) {
		ibudget_syscall_interrupt(t);
		wake_up(&t->hold);
		ibudget_thread_call(t);
	}
	if (error)
		mutex_unlock(&t->lock);
	return error;
}

int ibudget_request_rearm(struct ibudget_thread *t, struct ibudget_order *order)
{
	int error = lock_live(t);

	if (error)
		return error;
	error = (order->flags & IBUDGET_F_TURNS) && !t->turn.enabled ? -EINVAL :
								       accept_order(t, order);
	if (!error) {
		if (t->held)
			ibudget_turn_set_busy(t, true);
		t->held = false;
		ibudget_session_withdraw(t->session, &t->news);
		if (t->waiting)
			wake_up(&t->hold);
		else
			ibudget_thread_call(t);
	}
	mutex_unlock(&t->lock);
	return error;
}

static int suspend(struct ibudget_thread *t, bool suspended)
{
	if (t->task == current || !ibudget_may_arm(t->task) || !task_is_traced(t->task))
		return -EPERM;
	WRITE_ONCE(t->suspended, suspended);
	ibudget_thread_call(t);
	return 0;
}

int ibudget_request_control(struct ibudget_thread *t, u32 command)
{
	int error = lock_live(t);

	if (error)
		return error;
	if (command == IBUDGET_C_SUSPEND || command == IBUDGET_C_RESUME)
		error = suspend(t, command == IBUDGET_C_SUSPEND);
	else if (command == IBUDGET_C_REQUEUE)
		error = ibudget_turn_requeue(t);
	else if (command == IBUDGET_C_FAULT)
		error = ibudget_syscall_fault(t);
	else
		error = command == IBUDGET_C_TIME_OUT ? ibudget_syscall_time_out(t) : -EINVAL;
	mutex_unlock(&t->lock);
	return error;
}

int ibudget_request_query(struct ibudget_thread *t, struct ibudget_event *status, bool cancel)
{
	int error = lock_live(t);

	if (error)
		return error;
	if (t->held) {
		*status = t->news.event;
		status->type = IBUDGET_EVENT_STATUS;
	} else {
		u64 count = ibudget_thread_count(t, ibudget_counter_peek(&t->counter));

		ibudget_thread_describe(t, IBUDGET_EVENT_STATUS, status);
		status->instructions = count;
	}
	if (cancel) {
		status->flags = (status->flags & ~IBUDGET_E_HELD) | IBUDGET_E_RELEASED;
		ibudget_thread_end(t);
		ibudget_session_withdraw(t->session, &t->news);
		ibudget_cpus_complete(t, status->instructions);
		if (t->cpus)
			ibudget_session_post(t->session, &t->last, status);
		ibudget_thread_release_or_ask(t, true);
	}
	mutex_unlock(&t->lock);
	return 0;
}
