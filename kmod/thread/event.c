// SPDX-License-Identifier: GPL-2.0

#include <linux/pid_namespace.h>
#include <linux/sched/task_stack.h>

#include "compat/task.h"
#include "thread/event.h"

static void add_own_ids(struct task_struct *task, struct ibudget_event *event)
{
	struct pid_namespace *ns;

	rcu_read_lock();
	ns = task_active_pid_ns(task);
	if (ns) {
		event->own_tid = task_pid_nr_ns(task, ns);
		event->own_pid = task_tgid_nr_ns(task, ns);
		event->pid_namespace = ns->ns.inum;
	}
	rcu_read_unlock();
}

static void add_branches(struct ibudget_thread *t, struct ibudget_event *event)
{
	const struct ibudget_branch_count *count = &t->budget.branches;

	event->branches = READ_ONCE(count->done);
	event->branch_pc = READ_ONCE(count->branch_pc);
	event->since_branch = READ_ONCE(count->since_branch);
	if (READ_ONCE(count->inexact) || !ibudget_counter_is_exact(&t->clocks.branches) ||
	    (READ_ONCE(t->clocks.branches.event) && ibudget_has_hit_uprobe(t->task)))
		event->flags |= IBUDGET_E_BRANCHES_INEXACT;
}

/* Everything but the registers. Any context but NMI. */
void ibudget_event_describe(struct ibudget_thread *t, u32 type, struct ibudget_event *event)
{
	struct pid_namespace *ns = t->session->pid_ns;

	*event = (struct ibudget_event){
		.size = sizeof(*event),
		.type = type,
		.flags = READ_ONCE(t->budget.inexact) ? IBUDGET_E_INEXACT : 0,
		.thread = t->number,
		.tid = task_pid_nr_ns(t->task, ns),
		.pid = task_tgid_nr_ns(t->task, ns),
		.engine = READ_ONCE(t->budget.engine),
		.threads = READ_ONCE(t->session->queue.last_thread),
		.instructions = READ_ONCE(t->budget.done),
		.steps = READ_ONCE(t->budget.steps),
		.readings = atomic64_read(&t->session->readings),
		.calls = READ_ONCE(t->budget.calls),
		.hits = READ_ONCE(t->breakpoints.hits),
	};
	if (event->engine == IBUDGET_ENGINE_PMU && ibudget_has_hit_uprobe(t->task))
		event->flags |= IBUDGET_E_INEXACT;
	ibudget_counter_describe(&t->clocks.instructions, event);
	add_branches(t, event);
	add_own_ids(t->task, event);
	/* The owner may answer the event with a copy. */
	if (t->task == current)
		ibudget_memory_note_keys(&t->memory);
	/* With no lock, a name that is being changed may be torn, but it still ends. */
	if (type == IBUDGET_EVENT_DENIED)
		event->branch_pc = event->since_branch = 0;
	else
		strscpy_pad(event->name, t->task->comm, sizeof(event->name));
}

static void add_detail(struct ibudget_thread *t, struct ibudget_event *event)
{
	switch (event->type) {
	case IBUDGET_EVENT_POINT:
		event->detail = t->budget.points->reached->index;
		break;
	case IBUDGET_EVENT_BORN:
		event->detail = t->creator;
		break;
	case IBUDGET_EVENT_WOKEN:
		event->detail = READ_ONCE(t->turn.waker);
		break;
	case IBUDGET_EVENT_WOKE:
	case IBUDGET_EVENT_BLOCKED:
	case IBUDGET_EVENT_SYSCALL:
	case IBUDGET_EVENT_RETURNED:
		event->detail = t->syscall.own.nr;
		memcpy(event->args, t->syscall.own.args, sizeof(event->args));
		break;
	}
}

static void describe_stop(struct ibudget_thread *t, u32 type, struct ibudget_event *event)
{
	struct pt_regs *regs = current_pt_regs();

	ibudget_event_describe(t, type, event);
	event->flags |= IBUDGET_E_REGS;
	if (ibudget_arch_task_is_32bit(current))
		event->flags |= IBUDGET_E_32BIT;
	add_detail(t, event);
	event->pc = t->budget.restart_code ? ibudget_arch_interrupted_pc(regs) :
					     ibudget_arch_next_pc(regs);
	event->sp = user_stack_pointer(regs);
	ibudget_arch_save_regs(regs, event->regs);
}

/* A scheduler has nothing to decide before all is quiet, so nothing else wakes it. */
static void post(struct ibudget_thread *t, struct ibudget_queued_event *slot,
		 const struct ibudget_event *event)
{
	ibudget_queue_post(&t->session->queue, slot, event, !t->budget.takes_turns);
}

static u64 count_local(struct ibudget_thread *t)
{
	return ibudget_budget_count(&t->budget,
				    ibudget_counter_peek_local(&t->clocks.instructions));
}

/* Before the thread can move to another CPU. */
void ibudget_event_note_cpu(struct ibudget_thread *t)
{
	/* Pairs with the request that has set it. */
	struct ibudget_percpu *percpu = smp_load_acquire(&t->percpu);
	unsigned long flags;

	if (!percpu)
		return;
	local_irq_save(flags);
	ibudget_percpu_note(percpu, count_local(t));
	local_irq_restore(flags);
}

void ibudget_event_post_final(struct ibudget_thread *t, const struct ibudget_event *event)
{
	lockdep_assert_held(&t->lock);
	if (t->percpu)
		ibudget_percpu_complete(t->percpu, event->instructions, task_cpu(t->task));
	t->final_event.parts = t->percpu;
	post(t, &t->final_event, event);
}

/* In sched_switch, as the thread goes to sleep in a system call. */
void ibudget_event_report_block(struct ibudget_thread *t, u32 flags)
{
	u64 branches = ibudget_counter_peek_local(&t->clocks.branches), count = count_local(t);
	struct ibudget_event event;

	describe_stop(t, IBUDGET_EVENT_BLOCKED, &event);
	event.flags |= flags;
	event.instructions = count;
	event.branches += branches;
	if (!t->budget.in_syscall && !t->budget.restart_code)
		event.detail = IBUDGET_NO_CALL;
	post(t, &t->stop_event, &event);
}

/* The stop has come between an interrupted call and its handler, and must not change the result. */
static void settle_interrupted_syscall(struct ibudget_thread *t, struct ibudget_event *event)
{
	struct pt_regs *regs = current_pt_regs();

	if (!t->budget.restart_code || !ibudget_signal_handler_is_next(t->budget.restart_code) ||
	    !ibudget_arch_interrupt_syscall(regs))
		return;
	ibudget_budget_no_restart(&t->budget);
	if (event->pc != instruction_pointer(regs)) {
		event->pc = instruction_pointer(regs);
		ibudget_arch_save_regs(regs, event->regs);
	}
}

static void announce_stop(struct ibudget_thread *t, u32 type)
{
	/* A thread can be gone by the time that a late overflow would have stopped it. */
	if (type == IBUDGET_EVENT_OVERSHOT ||
	    (type == IBUDGET_EVENT_EXITED && t->budget.done > t->announced_limit))
		ibudget_thread_announce(t, IBUDGET_NL_OVERSHOT);
	else if (type == IBUDGET_EVENT_EXITED)
		ibudget_thread_announce(t, IBUDGET_NL_EXITED);
	else if (type == IBUDGET_EVENT_EXPIRED)
		ibudget_thread_announce(t, IBUDGET_NL_EXPIRED);
	else if (type == IBUDGET_EVENT_LOST)
		ibudget_thread_announce(t, IBUDGET_NL_LOST);
}

/* Fills in the @event of the hold, which is then still to be reported. */
void ibudget_event_enter_hold(struct ibudget_thread *t, u32 type, struct ibudget_event *event)
{
	lockdep_assert_held(&t->lock);
	describe_stop(t, type, event);
	settle_interrupted_syscall(t, event);
	event->flags |= IBUDGET_E_HELD | (t->budget.restart_code ? IBUDGET_E_RESTARTS : 0);
	ibudget_budget_hold(&t->budget, type);
	announce_stop(t, type);
}

void ibudget_event_report_hold(struct ibudget_thread *t, const struct ibudget_event *event)
{
	post(t, &t->stop_event, event);
}

/* Release the thread, and report @type as its last event unless it has been cancelled. */
void ibudget_event_report_and_release(struct ibudget_thread *t, u32 type)
{
	bool report = ibudget_budget_mark_ended(&t->budget);
	struct ibudget_event event;

	lockdep_assert_held(&t->lock);
	if (type == IBUDGET_EVENT_EXITED || type == IBUDGET_EVENT_DENIED)
		ibudget_event_describe(t, type, &event);
	else
		describe_stop(t, type, &event);
	event.flags |= IBUDGET_E_RELEASED;
	if (type == IBUDGET_EVENT_EXITED) {
		event.detail = current->exit_code;
	} else if (report && type != IBUDGET_EVENT_DENIED && type != IBUDGET_EVENT_UNSUPPORTED) {
		settle_interrupted_syscall(t, &event);
		ibudget_signal_trap(SI_QUEUE);
	}

	if (report)
		announce_stop(t, type);
	/* Whoever reads the event may arm the thread again at once; but QUIET must come after it. */
	if (!t->budget.takes_turns)
		ibudget_thread_release(t);
	if (report && !(t->budget.flags & IBUDGET_F_QUIET))
		ibudget_event_post_final(t, &event);
	/* It stays in view of the probes until it is dead. */
	WRITE_ONCE(t->dying, t->budget.takes_turns && type == IBUDGET_EVENT_EXITED);
	ibudget_thread_release_async(t);
}
