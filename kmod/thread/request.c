// SPDX-License-Identifier: GPL-2.0

#include <linux/file.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include "base/unload.h"
#include "compat/task.h"
#include "compat/version.h"
#include "thread/event.h"
#include "thread/handover.h"
#include "thread/request.h"
#include "thread/run.h"
#include "tracee/sharing.h"

/* Sessions that are not closed, by their owner's process. */
static DEFINE_HASHTABLE(open_sessions, 6);
static DEFINE_RAW_SPINLOCK(open_sessions_lock);

/* A thread can have two lists, the one in force and the next. It pays for two of its longest. */
static int pay_for_points(struct ibudget_thread *t, const struct ibudget_points *points)
{
	size_t room = 2 * kmalloc_size_roundup(struct_size(points, point, points->count));

	if (room <= t->room_for_points)
		return 0;
	if (ibudget_quota_charge(t->session->quota, room - t->room_for_points, GFP_KERNEL))
		return -EDQUOT;
	t->room_for_points = room;
	return 0;
}

static int split_by_cpu(struct ibudget_thread *t)
{
	struct ibudget_percpu *percpu =
		ibudget_quota_alloc(t->session->quota, IBUDGET_PERCPU_BYTES, GFP_KERNEL);

	if (IS_ERR(percpu))
		return PTR_ERR(percpu);
	raw_spin_lock_init(&percpu->lock);
	/* The thread's probes read the pointer with no lock. */
	smp_store_release(&t->percpu, percpu);
	return 0;
}

static int choose_engine(struct ibudget_thread *t, struct ibudget_pending_request *request)
{
	int error = ibudget_counter_create(&t->clocks.instructions, &request->calibration);

	if (error && (error != -ENODEV || request->engine == IBUDGET_ENGINE_PMU))
		return error;
	request->engine = error ? IBUDGET_ENGINE_STEP : IBUDGET_ENGINE_PMU;
	return 0;
}

static int choose_branch_counter(struct ibudget_thread *t, struct ibudget_pending_request *request)
{
	struct ibudget_counter *counter = &t->clocks.branches;
	int error = ibudget_counter_create_for_branches(counter, request->branches.event,
							&request->calibration);

	request->calibration.min_period = counter->calibration.min_period;
	return error;
}

/* Checks @request against the thread, and gets all that it needs. It can then be submitted. */
static int prepare(struct ibudget_thread *t, struct ibudget_pending_request *request)
{
	bool takes_turns = t->budget.takes_turns || (request->flags & IBUDGET_F_TURNS);
	bool sets_regs = request->flags & IBUDGET_F_SET_REGS;
	int error = 0;

	lockdep_assert_held(&t->lock);
	if ((takes_turns && !(request->flags & IBUDGET_F_HOLD)) ||
	    (request->call != IBUDGET_CALL_ASK && !t->budget.offers_syscall))
		return -EINVAL;
	if ((request->flags & IBUDGET_F_POSTPONE) && !(takes_turns && CAN_UNDO_SYSCALLS))
		return takes_turns ? -EOPNOTSUPP : -EINVAL;
	/* A false descriptor or address can make a program give its memory away. */
	if (request->call == IBUDGET_CALL_RETURN && !ibudget_memory_is_vouched(&t->memory))
		return -EACCES;
	if (sets_regs && (!t->budget.held || READ_ONCE(t->budget.restart_code)))
		return -EINVAL;
	if (request->call == IBUDGET_CALL_SUBSTITUTE || sets_regs ||
	    (request->flags & (IBUDGET_F_READINGS | IBUDGET_F_IF)))
		error = ibudget_memory_check(&t->memory);
	if (!error && request->points)
		error = pay_for_points(t, request->points);
	if (!error && (request->flags & IBUDGET_F_PER_CPU) && !t->percpu)
		error = split_by_cpu(t);
	if (!error && request->engine <= IBUDGET_ENGINE_PMU)
		error = choose_engine(t, request);
	if (!error && request->branches.event != IBUDGET_BRANCHES_STEPPED)
		error = choose_branch_counter(t, request);
	if (!error && (request->flags & IBUDGET_F_LOG))
		error = ibudget_log_join(ibudget_session_log(t->session), &t->writer);
	return error;
}

/* Another thread, which runs or sleeps with no stop. */
static bool is_astir(const struct task_struct *task)
{
	return task != current && !task_is_traced(task);
}

/* The lock keeps the thread from reporting until the checks have been made again. */
static int take_control(struct ibudget_thread *t, struct ibudget_pending_request *request)
{
	bool astir = is_astir(t->task);
	int error;

	/* If it is asleep, nothing would report that. */
	if (astir && (request->flags & IBUDGET_F_TURNS))
		return -EPERM;
	error = prepare(t, request) ?: ibudget_probeset_get(&ibudget_thread_probes);
	if (error)
		return error;
	ibudget_baton_drop(&t->session->baton);
	ibudget_budget_submit(&t->budget, request);
	ibudget_budget_arm(&t->budget, astir);
	/* It may be long until it takes the request. */
	if (astir && request->engine != IBUDGET_ENGINE_NONE)
		t->announced_limit = request->count;
	refcount_inc(&t->refs);
	error = ibudget_thread_publish(t);
	if (error) {
		refcount_dec(&t->refs);
		ibudget_probeset_put(&ibudget_thread_probes);
		return error;
	}

	/* Only from here on do the probes see the thread's exec or exit, and the owner's death. */
	if (!ibudget_owner_alive(&t->session->owner))
		error = -EPIPE;
	else if (!ibudget_may_arm(t->task) || (is_astir(t->task) && !astir) ||
		 !ibudget_kick(&t->kick))
		error = -ESRCH;
	if (error) {
		ibudget_budget_mark_ended(&t->budget);
		ibudget_thread_release(t);
	}
	return error;
}

/* Returns the thread's number. */
int ibudget_request_arm(struct ibudget_session *s, struct task_struct *task,
			struct ibudget_pending_request *request)
{
	/* Ahead of the check: behind it the tracer may detach, and the thread run another program. */
	u64 exec_id = smp_load_acquire(&task->self_exec_id);
	struct ibudget_thread *t;
	int result;

	if (!ibudget_may_arm(task) || !ibudget_may_control(&s->owner, task))
		return -EPERM;
	if (!(request->flags & IBUDGET_F_AT_EXEC) && ibudget_arch_task_is_32bit(task))
		return -ENOEXEC;
	if (is_astir(task))
		ibudget_thread_await_release(task);

	t = ibudget_thread_create(s, task, ibudget_run, GFP_KERNEL);
	if (IS_ERR(t))
		return PTR_ERR(t);
	ibudget_memory_vouch(&t->memory, exec_id, request->flags & IBUDGET_F_MEMORY);

	mutex_lock(&t->lock);
	result = take_control(t, request) ?: t->number;
	if (result < 0) {
		ibudget_clocks_each(&t->clocks, ibudget_counter_destroy);
		ibudget_log_leave(&t->writer);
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
	if (ibudget_budget_has_ended(&t->budget)) {
		error = -ESRCH;
	} else if (!ibudget_thread_is_owners(t)) {
		error = -EPERM;
		/* If a sibling has hidden it, the thread does not know yet. It must not wait on. */
		ibudget_syscall_interrupt(&t->syscall, t->task);
		wake_up(&t->kick.hold);
		ibudget_kick(&t->kick);
	}
	if (error)
		mutex_unlock(&t->lock);
	return error;
}

int ibudget_request_rearm(struct ibudget_thread *t, struct ibudget_pending_request *request)
{
	int error = lock_live(t);

	if (error)
		return error;
	if ((request->flags & IBUDGET_F_TURNS) && !t->budget.takes_turns)
		error = -EINVAL;
	error = error ?: prepare(t, request);
	if (error) {
		mutex_unlock(&t->lock);
		return error;
	}
	ibudget_baton_drop(&t->session->baton);
	ibudget_handover_and_unlock(t, request);
	return 0;
}

static int prepare_leg(struct ibudget_thread *t, struct ibudget_pending_leg *leg)
{
	int error = lock_live(t);

	if (error)
		return error;
	error = t->budget.takes_turns ? prepare(t, &leg->request) : -EINVAL;
	if (!error && leg->guard)
		error = ibudget_memory_check(&t->memory);
	mutex_unlock(&t->lock);
	return error;
}

static int begin_relay(struct ibudget_thread *t, struct ibudget_pending_relay *relay)
{
	int error = lock_live(t);

	if (error)
		return error;
	if (!t->budget.held) {
		mutex_unlock(&t->lock);
		return -EAGAIN;
	}
	ibudget_baton_give(&t->session->baton, relay, &t->session->queue);
	ibudget_handover_and_unlock(t, &relay->legs[0].request);
	return 0;
}

/* The legs are prepared in order, since the first request for a counter decides what it is. */
int ibudget_request_relay(struct ibudget_session *s, struct ibudget_pending_relay *relay)
{
	int error = 0;

	for (u32 i = 0; i <= relay->count && !error; i++) {
		struct ibudget_pending_leg *leg = &relay->legs[i % relay->count];
		struct ibudget_thread *t = ibudget_thread_get_by_number(s, leg->thread);

		if (!t)
			return -ESRCH;
		error = i < relay->count ? prepare_leg(t, leg) : begin_relay(t, relay);
		ibudget_thread_put(t);
	}
	return error;
}

static int end_turn(struct ibudget_thread *t)
{
	if (!ibudget_budget_want_hold(&t->budget))
		return -EINVAL;
	ibudget_baton_drop(&t->session->baton);
	if (!t->budget.held)
		ibudget_kick(&t->kick);
	return 0;
}

static int suspend(struct ibudget_thread *t, bool suspended)
{
	if (t->task == current || !ibudget_may_arm(t->task) || !task_is_traced(t->task))
		return -EPERM;
	ibudget_budget_suspend(&t->budget, suspended);
	ibudget_kick(&t->kick);
	return 0;
}

static int grant(struct ibudget_thread *t)
{
	/* Ahead of the check, as for arming: a grant that an execve overtakes covers no program. */
	u64 exec_id = smp_load_acquire(&t->task->self_exec_id);

	if (!ibudget_may_arm(t->task))
		return -EPERM;
	if (!t->budget.held)
		return -EAGAIN;
	ibudget_memory_vouch(&t->memory, exec_id, true);
	return 0;
}

/* The thread makes its call again, and so goes to the back of the line for what it waits for. */
static int requeue(struct ibudget_thread *t)
{
	if (!t->budget.takes_turns)
		return -EINVAL;
	if (!READ_ONCE(t->budget.in_syscall) || READ_ONCE(t->turn.busy) ||
	    !(READ_ONCE(t->task->__state) & TASK_INTERRUPTIBLE))
		return -EALREADY;
	ibudget_notify_signal(t->task);
	return 0;
}

static int interrupt(struct ibudget_thread *t)
{
	if (!t->budget.takes_turns)
		return -EINVAL;
	if (!READ_ONCE(t->budget.in_syscall))
		return -EALREADY;
	ibudget_fake_signal(t->task);
	return 0;
}

static int send_signal(struct ibudget_thread *t, u32 number)
{
	struct pid *pid;
	int error = number && valid_signal(number) ? ibudget_memory_lock(&t->memory) : -EINVAL;

	if (error)
		return error;
	pid = get_task_pid(t->task, PIDTYPE_PID);
	error = kill_pid(pid, number, 1);
	put_pid(pid);
	ibudget_memory_unlock(&t->memory);
	return error;
}

int ibudget_request_control(struct ibudget_thread *t, u32 command)
{
	int error = lock_live(t);

	if (error)
		return error;
	if (command == IBUDGET_C_SUSPEND || command == IBUDGET_C_RESUME)
		error = suspend(t, command == IBUDGET_C_SUSPEND);
	else if (command == IBUDGET_C_TIME_OUT)
		error = ibudget_syscall_time_out(&t->syscall, t->task);
	else if (command == IBUDGET_C_FAULT)
		error = ibudget_syscall_fault(&t->syscall, t->task);
	else if (command == IBUDGET_C_GRANT)
		error = grant(t);
	else if (command == IBUDGET_C_INTERRUPT)
		error = interrupt(t);
	else if (command == IBUDGET_C_HOLD)
		error = end_turn(t);
	else if (command >= IBUDGET_C_SIGNAL(0))
		error = send_signal(t, command - IBUDGET_C_SIGNAL(0));
	else
		error = command == IBUDGET_C_REQUEUE ? requeue(t) : -EINVAL;
	mutex_unlock(&t->lock);
	return error;
}

/* A hold alone does not keep the thread from an execve: one that is suspended runs on. */
static int lock_held_memory(struct ibudget_thread *t)
{
	int error = lock_live(t);

	if (error)
		return error;
	error = ibudget_memory_lock(&t->memory);
	if (!error && !t->budget.held) {
		ibudget_memory_unlock(&t->memory);
		error = -EAGAIN;
	}
	if (error)
		mutex_unlock(&t->lock);
	return error;
}

static void unlock_held_memory(struct ibudget_thread *t)
{
	ibudget_memory_unlock(&t->memory);
	mutex_unlock(&t->lock);
}

/* Returns how many of the @addresses are marked. */
int ibudget_request_mark(struct ibudget_thread *t, const u64 *addresses, u32 count)
{
	int result = lock_held_memory(t);

	if (result)
		return result;
	WRITE_ONCE(t->session->has_marks, true);
	for (u32 i = 0; i < count; i++)
		result += ibudget_marks_place(t->task, addresses[i]);
	unlock_held_memory(t);
	return result;
}

int ibudget_request_parting(struct ibudget_thread *t, const struct ibudget_parting *parting)
{
	int error = lock_held_memory(t);

	if (error)
		return error;
	WRITE_ONCE(t->memory.parting_value, parting->value);
	WRITE_ONCE(t->memory.parting_address, parting->address);
	unlock_held_memory(t);
	return 0;
}

int ibudget_request_query(struct ibudget_thread *t, struct ibudget_event *status, bool cancel)
{
	int error = lock_live(t);

	if (error)
		return error;
	if (t->budget.held) {
		*status = t->stop_event.event;
		status->type = IBUDGET_EVENT_STATUS;
	} else {
		u64 count = ibudget_budget_count(&t->budget,
						 ibudget_counter_peek(&t->clocks.instructions));
		u64 branches = ibudget_counter_peek(&t->clocks.branches);

		ibudget_event_describe(t, IBUDGET_EVENT_STATUS, status);
		status->instructions = count;
		status->branches += branches;
	}
	if (cancel) {
		status->flags = (status->flags & ~IBUDGET_E_HELD) | IBUDGET_E_RELEASED;
		ibudget_budget_mark_ended(&t->budget);
		ibudget_baton_drop(&t->session->baton);
		ibudget_handover_withdraw_stop(t);
		if (t->percpu)
			ibudget_event_post_final(t, status);
		ibudget_thread_release_async(t);
	}
	mutex_unlock(&t->lock);
	return 0;
}

static bool has_other_files(struct ibudget_thread *t, struct file *file)
{
	u32 number = READ_ONCE(t->session->queue.last_thread);
	struct ibudget_census census;

	ibudget_census_begin(&census, file);
	ibudget_census_add(&census, t->task);
	while (number && !ibudget_census_is_complete(&census) && !fatal_signal_pending(current)) {
		struct ibudget_thread *other = ibudget_thread_get_by_number(t->session, number--);

		if (other) {
			ibudget_census_add(&census, other->task);
			ibudget_thread_put(other);
		}
		cond_resched();
	}
	return !ibudget_census_is_complete(&census);
}

/* Returns 1, 0 or an error. */
int ibudget_request_is_shared(struct ibudget_thread *t, const struct ibudget_object *object)
{
	struct file *file;
	bool shared;

	if (READ_ONCE(t->budget.denied) || !ibudget_may_see(&t->session->owner, t->task))
		return -EPERM;
	file = ibudget_object_file(t->task, object);
	if (!file)
		return -EBADF;
	/* Who has opened a file with a name is none of the caller's business. */
	shared = (object->fd < 0 && file_inode(file)->i_nlink) || has_other_files(t, file);
	fput(file);
	return shared;
}

/* The sender's probe cannot take task_lock(), and so cannot tell that the thread is hidden. */
static bool screen_signal(struct ibudget_session *s, struct ibudget_event *event)
{
	struct ibudget_thread *t = ibudget_thread_get_by_number(s, event->thread);
	bool allowed;

	/* It may have been released because it was hidden. */
	if (!t) {
		event->args[IBUDGET_SIGNAL_VALUE] = 0;
		return true;
	}
	allowed = ibudget_thread_is_owners(t);
	ibudget_thread_put(t);
	return allowed;
}

/* Returns false if the queue is empty. */
bool ibudget_request_event(struct ibudget_session *s, struct ibudget_event *event)
{
	refcount_t *refs;
	bool taken;

	/* A signal's event comes with no reference. */
	do {
		taken = ibudget_queue_take(&s->queue, event, &refs);
	} while (taken && event->type == IBUDGET_EVENT_SIGNAL && !screen_signal(s, event));
	if (refs && (event->flags & IBUDGET_E_PASSED))
		ibudget_relay_put(container_of(refs, struct ibudget_pending_relay, refs));
	else if (refs)
		ibudget_thread_put(container_of(refs, struct ibudget_thread, refs));
	return taken;
}

/* Let every thread go. Never waits for one of them. May be called again. */
void ibudget_request_close(struct ibudget_session *s)
{
	struct ibudget_event unread;
	struct ibudget_thread *t;

	might_sleep();
	raw_spin_lock(&open_sessions_lock);
	hash_del(&s->by_owner);
	raw_spin_unlock(&open_sessions_lock);

	ibudget_queue_close(&s->queue);
	ibudget_baton_drop(&s->baton);
	while ((t = ibudget_thread_pop(s))) {
		/* A debugger of the thread could do the same. */
		if (READ_ONCE(t->budget.exit_kill) && !ibudget_budget_has_ended(&t->budget) &&
		    ibudget_thread_is_owners(t))
			send_sig(SIGKILL, t->task, 1);
		ibudget_thread_cancel(t);
		ibudget_thread_put(t);
	}
	while (ibudget_request_event(s, &unread))
		;
	wake_up_poll(&s->queue.readers, EPOLLHUP);
}

static void close_later(struct work_struct *work)
{
	struct ibudget_session *s = container_of(work, struct ibudget_session, close_work);

	ibudget_request_close(s);
	ibudget_session_put(s);
}

/* In sched_process_exit. A child that shares the owner's file table keeps it from being closed. */
void ibudget_request_close_for_dead(struct pid *process)
{
	struct ibudget_session *s;

	raw_spin_lock(&open_sessions_lock);
	hash_for_each_possible(open_sessions, s, by_owner, (unsigned long)process) {
		if (s->owner.process != process)
			continue;
		/* The file's reference outlasts the session's place in this table. */
		refcount_inc(&s->refs);
		if (!queue_work(ibudget_workqueue, &s->close_work))
			refcount_dec(&s->refs);
	}
	raw_spin_unlock(&open_sessions_lock);
}

struct ibudget_session *ibudget_request_open(void)
{
	struct ibudget_session *s = ibudget_session_create();

	if (IS_ERR(s))
		return s;
	INIT_WORK(&s->close_work, close_later);
	raw_spin_lock(&open_sessions_lock);
	hash_add(open_sessions, &s->by_owner, (unsigned long)s->owner.process);
	raw_spin_unlock(&open_sessions_lock);
	return s;
}
