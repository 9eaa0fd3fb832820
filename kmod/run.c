// SPDX-License-Identifier: GPL-2.0

#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <asm/syscall.h>

#include "compat.h"
#include "run.h"

/* Returns whether the next instruction may have a stop point on it. */
static bool visit_points(struct ibudget_thread *t)
{
	struct ibudget_machine *m = &t->machine;
	bool moved = m->moved;

	if (!t->points || m->state == IBUDGET_AWAITING_EXEC)
		return false;
	if (m->restarting)
		return true;
	m->moved = false;
	return ibudget_points_visit(t->points, ibudget_arch_next_pc(current_pt_regs()), moved);
}

static bool at_point(const struct ibudget_thread *t)
{
	return t->points && t->points->reached;
}

/* Another thread of the process can hide it at any time, and with it the code and registers. */
static bool stage_in_trap(struct ibudget_thread *t)
{
	if (ibudget_hidden_in(current) && !ibudget_may_control_current(&t->session->owner))
		return false;
	return ibudget_log_has_room(t) && ibudget_log_stage(t, false);
}

/* In a step trap. Returns whether the next step may begin at once; if not, call the thread. */
bool ibudget_run_stepped(struct ibudget_thread *t, enum ibudget_progress progress)
{
	bool more = ibudget_machine_stepped(&t->machine, progress);

	if (progress != IBUDGET_RETIRED)
		return more && !at_point(t);
	ibudget_log_commit(t);
	visit_points(t);
	return more && !at_point(t) && (!t->writer.on || stage_in_trap(t));
}

/*
 * The thread has entered the kernel by some other way than a step trap. Any context but NMI. The
 * caller sees to it that the thread enters ibudget_run() before it goes on.
 */
void ibudget_run_end_step(struct ibudget_thread *t, bool counts)
{
	enum ibudget_progress progress;

	if (!t->mid_step)
		return;
	progress = ibudget_step_end(t);
	if (counts)
		ibudget_machine_stepped(&t->machine, progress);
	/* From here on another thread may release this one. */
	smp_store_release(&t->mid_step, false);
}

/*
 * The kernel sends the thread from @pc to the abort handler of a restartable sequence. That comes
 * after task work, so any step was planned for another instruction. The call plans again. But from
 * 6.19 on the kernel may run no more work before it returns, so the step stays in force, and a stop
 * point there takes an interrupt.
 */
void ibudget_run_abort(struct ibudget_thread *t, unsigned long pc, unsigned long handler)
{
	ibudget_syscall_unpatch(&t->syscall, pc);
	ibudget_step_divert(t, pc, handler);
	if (!t->mid_step)
		return;
	ibudget_thread_call(t);
	if (irqs_disabled() && t->points && ibudget_points_find(t->points, handler) &&
	    !ibudget_arch_hasten_irq_work())
		ibudget_machine_stepped(&t->machine, IBUDGET_UNKNOWN);
}

static void collect(struct ibudget_thread *t)
{
	bool lost;

	ibudget_cpus_note(t);
	ibudget_machine_counted(&t->machine, ibudget_counter_collect(&t->counter, &lost));
	/* A breakpoint instruction that raises no signal is a uprobe, which runs code unseen. */
	if (lost || t->breakpoint_unclaimed)
		ibudget_machine_lose(&t->machine);
	t->breakpoint_unclaimed = false;
}

static void replace_points(struct ibudget_thread *t, struct ibudget_points *points)
{
	kvfree(t->points);
	t->points = points;
	t->machine.has_points = points;
	t->drop_points = false;
	t->machine.moved = false;
	if (points)
		ibudget_points_stand(points, ibudget_arch_next_pc(current_pt_regs()));
}

static void take_order(struct ibudget_thread *t)
{
	struct ibudget_order *order = &t->order;
	/* Trapping a held thread where it stands is no new budget. */
	bool stays = t->machine.state == IBUDGET_HELD && !order->count &&
		     !(order->flags & IBUDGET_F_TOTAL);

	ibudget_syscall_decide(t, order);
	ibudget_log_commit(t);
	t->writer.on = order->flags & IBUDGET_F_LOG;
	t->writer.staged &= t->writer.on;
	ibudget_machine_start(&t->machine, order->count, order->flags & IBUDGET_F_TOTAL,
			      order->margin, order->engine);
	if (!stays)
		ibudget_netlink_armed(t);
	t->flags = order->flags;
	t->machine.returned &= !!(t->flags & IBUDGET_F_HOLD);
	if (!(order->flags & IBUDGET_F_KEEP_POINTS))
		replace_points(t, order->points);
	order->points = NULL;
	WRITE_ONCE(t->has_order, false);
}

static void add_detail(struct ibudget_thread *t, struct ibudget_event *event)
{
	switch (event->type) {
	case IBUDGET_EVENT_POINT:
		event->detail = t->points->reached->index;
		break;
	case IBUDGET_EVENT_BORN:
		event->detail = t->creator;
		break;
	case IBUDGET_EVENT_WOKEN:
		event->detail = READ_ONCE(t->turn.waker);
		break;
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

	ibudget_thread_describe(t, type, event);
	event->flags |= IBUDGET_E_REGS;
	if (ibudget_arch_task_is_32bit(current))
		event->flags |= IBUDGET_E_32BIT;
	add_detail(t, event);
	event->pc = t->machine.restarting ? ibudget_arch_interrupted_pc(regs) :
					    ibudget_arch_next_pc(regs);
	event->sp = user_stack_pointer(regs);
	ibudget_arch_save_regs(regs, event->regs);
}

/* In sched_switch, as the thread goes to sleep in a system call. */
void ibudget_run_report_block(struct ibudget_thread *t, u32 flags)
{
	u64 counted = ibudget_counter_peek_local(&t->counter);
	struct ibudget_event event;

	describe_stop(t, IBUDGET_EVENT_BLOCKED, &event);
	event.flags |= flags;
	event.instructions = ibudget_thread_count(t, counted);
	ibudget_session_post(t->session, &t->news, &event);
}

static bool handler_ends_call(struct ibudget_thread *t)
{
	bool sa_restart;

	return t->machine.restarting && t->restart_code != -ERESTARTNOINTR &&
	       ibudget_signal_handler_is_next(&sa_restart) &&
	       !(t->restart_code == -ERESTARTSYS && sa_restart);
}

/* The stop has come between an interrupted call and its handler, and must not change the result. */
static void settle_interrupted_call(struct ibudget_thread *t, struct ibudget_event *event)
{
	struct pt_regs *regs = current_pt_regs();

	if (!handler_ends_call(t) || !ibudget_arch_interrupt_syscall(regs))
		return;
	ibudget_machine_diverted(&t->machine);
	if (event->pc != instruction_pointer(regs)) {
		event->pc = instruction_pointer(regs);
		ibudget_arch_save_regs(regs, event->regs);
	}
}

/* Release the thread, and report @type as its last event unless it has been dismissed. */
static void finish(struct ibudget_thread *t, u32 type)
{
	struct ibudget_event event;
	bool report = ibudget_thread_end(t);

	if (type == IBUDGET_EVENT_EXITED || type == IBUDGET_EVENT_DENIED)
		ibudget_thread_describe(t, type, &event);
	else
		describe_stop(t, type, &event);
	event.flags |= IBUDGET_E_RELEASED;
	if (type == IBUDGET_EVENT_EXITED) {
		event.detail = current->exit_code;
	} else if (report && type != IBUDGET_EVENT_DENIED && type != IBUDGET_EVENT_UNSUPPORTED) {
		settle_interrupted_call(t, &event);
		ibudget_signal_trap();
	}

	if (report) {
		ibudget_netlink_stopped(t, type);
		ibudget_cpus_complete(t, event.instructions);
	}
	/* Whoever reads the event may arm the thread again at once; but QUIET must come after it. */
	if (!t->turn.enabled)
		ibudget_thread_release(t);
	if (report && !(t->flags & IBUDGET_F_QUIET))
		ibudget_session_post(t->session, &t->last, &event);
	if (t->turn.enabled && type == IBUDGET_EVENT_EXITED)
		ibudget_thread_release_when_dead(t);
	else
		ibudget_thread_release(t);
}

static void report_hold(struct ibudget_thread *t, u32 type)
{
	struct ibudget_event event;

	ibudget_counter_stop(&t->counter);
	ibudget_machine_enter(&t->machine, IBUDGET_HELD);
	ibudget_signal_note_stop(&t->masks);
	describe_stop(t, type, &event);
	settle_interrupted_call(t, &event);
	if (type == IBUDGET_EVENT_POINT)
		ibudget_points_reported(t->points);
	t->syscall.offered = type == IBUDGET_EVENT_SYSCALL;
	event.flags |= IBUDGET_E_HELD;
	t->held = true;
	ibudget_netlink_stopped(t, type);
	ibudget_session_post(t->session, &t->news, &event);
}

/* Returns whether an instruction was carried out here, so that a new plan is due. */
static bool begin_step(struct ibudget_thread *t)
{
	enum ibudget_progress progress;

	if (t->writer.on)
		ibudget_log_stage(t, true);
	t->mid_step = true;
	progress = ibudget_step_begin(t);
	if (progress == IBUDGET_NOT_YET)
		return false;
	t->mid_step = false;
	ibudget_machine_stepped(&t->machine, progress);
	ibudget_log_commit(t);
	return true;
}

static bool has_news(struct ibudget_thread *t)
{
	return READ_ONCE(t->has_order) || ibudget_thread_ended(t) ||
	       !ibudget_may_control_current(&t->session->owner) ||
	       (t->machine.state == IBUDGET_STEPPING && ibudget_log_has_room(t));
}

/* Signals go before errands, of which an owner could send one after another. */
static bool is_wanted_in_hold(struct ibudget_thread *t)
{
	return has_news(t) || (ibudget_memory_has_errand(&t->memory) && !signal_pending(current));
}

/*
 * Wait for an order or for room in the log, and return true; or return false to let the kernel
 * kill, stop or freeze the thread. A hook calls it back after a stop or a signal. But the cause may
 * vanish first, as when another thread takes the signal, and the guard is for that.
 */
static bool hold(struct ibudget_thread *t)
{
	ibudget_breakpoints_clear(t);
	t->waiting = true;
	mutex_unlock(&t->lock);
	for (;;) {
		bool signalled = wait_event_interruptible(t->hold, is_wanted_in_hold(t));

		if (signalled ? !ibudget_signal_postpone(&t->masks) : has_news(t))
			break;
		if (!signalled)
			ibudget_memory_run_errand(t);
	}
	mutex_lock(&t->lock);
	t->waiting = false;

	if (has_news(t)) {
		ibudget_signal_restore(&t->masks);
		return true;
	}
	ibudget_signal_leave_hold(&t->masks);
	if (fatal_signal_pending(current) || ibudget_arch_guard(t))
		return false;
	return begin_step(t);
}

static bool await_room(struct ibudget_thread *t)
{
	struct wait_queue_entry entry;
	bool plan_is_due;

	ibudget_signal_note_stop(&t->masks);
	init_waitqueue_entry(&entry, current);
	add_wait_queue(ibudget_log_room_queue(t), &entry);
	plan_is_due = hold(t);
	remove_wait_queue(ibudget_log_room_queue(t), &entry);
	return plan_is_due;
}

static bool step(struct ibudget_thread *t, bool once)
{
	ibudget_counter_stop(&t->counter);
	ibudget_machine_enter(&t->machine, IBUDGET_STEPPING);
	if (once)
		ibudget_machine_plan_after_step(&t->machine);
	/* A system call that restarts has its record already. */
	if (t->writer.on && !t->machine.restarting && !ibudget_log_has_room(t))
		return await_room(t);
	return begin_step(t);
}

/* Put a breakpoint on each stop point. If that cannot be done, stepping finds them. */
static bool watch_points(struct ibudget_thread *t)
{
	struct ibudget_sites needed = {}, wanted;
	unsigned int i, count = 0;

	if (t->points && t->machine.state != IBUDGET_AWAITING_EXEC)
		count = t->points->count;
	if (count > IBUDGET_MAX_BREAKPOINTS)
		return false;
	for (i = 0; i < count; i++)
		ibudget_sites_add(&needed, t->points->point[i].pc, NULL);
	for (i = 0; i < needed.count && needed.count <= IBUDGET_MAX_BREAKPOINTS; i++)
		if (!needed.at[i].on_read)
			ibudget_arch_add_shadows(&needed, needed.at[i].address);
	wanted = needed;
	for (i = 0; i < count && wanted.count < IBUDGET_MAX_BREAKPOINTS; i++)
		ibudget_arch_add_later_shadow(&wanted, t->points->point[i].pc);
	return (wanted.count > needed.count && ibudget_breakpoints_place(t, &wanted)) ||
	       ibudget_breakpoints_place(t, &needed);
}

/* With no count, only a step off a stop point tells the next arrival from this one. */
static bool let_run(struct ibudget_thread *t, bool on_point)
{
	if (on_point && t->machine.engine == IBUDGET_ENGINE_NONE)
		return false;
	return ibudget_arch_let_run(t, on_point);
}

/* A call that has ended the turn may restart, but the thread is held before it gets any further. */
static void note_stillness(struct ibudget_thread *t, enum ibudget_action action)
{
	bool still = action == IBUDGET_STOP || action == IBUDGET_STAY_HELD;

	if (still != ibudget_turn_is_still(t) &&
	    (still || !(t->machine.restarting && t->machine.turn_end)))
		ibudget_turn_set_still(t, still);
}

/* Returns whether a new plan is due before the thread runs. */
static bool carry_out(struct ibudget_thread *t, struct ibudget_plan plan, bool on_point)
{
	struct ibudget_machine *m = &t->machine;

	note_stillness(t, plan.action);
	if ((plan.action == IBUDGET_RUN_FREE || plan.action == IBUDGET_COUNT) &&
	    m->state != IBUDGET_AWAITING_EXEC && !let_run(t, on_point))
		return step(t, true);

	switch (plan.action) {
	case IBUDGET_STOP:
		if (!m->announce && !(t->flags & IBUDGET_F_HOLD)) {
			finish(t, plan.event);
			return false;
		}
		report_hold(t, plan.event);
		return hold(t);
	case IBUDGET_STAY_HELD:
		return hold(t);
	case IBUDGET_RUN_FREE:
		if (!watch_points(t))
			break;
		ibudget_counter_stop(&t->counter);
		ibudget_machine_enter(m, IBUDGET_FREE);
		return false;
	case IBUDGET_COUNT:
		if (!watch_points(t) || !ibudget_counter_run(&t->counter, plan.period))
			break;
		ibudget_machine_enter(m, IBUDGET_COUNTING);
		return false;
	case IBUDGET_STEP:
		break;
	}
	return step(t, false);
}

/* A 32-bit program can be announced and held, so that its owner can turn it away unrun. */
static bool is_unsupported(const struct ibudget_machine *m)
{
	return ibudget_arch_task_is_32bit(current) && !m->announce && m->state != IBUDGET_HELD &&
	       m->state != IBUDGET_AWAITING_EXEC;
}

/* Returns the reason, if any, why control ends here. */
static u32 reason_to_let_go(struct ibudget_thread *t)
{
	if (t->denied || !ibudget_may_control_current(&t->session->owner))
		return IBUDGET_EVENT_DENIED;
	if (current->flags & PF_EXITING)
		return IBUDGET_EVENT_EXITED;
	return 0;
}

/*
 * A debugger has a trap coming, after which it may move the pc: back over its breakpoint, or out of
 * the copy that it has stepped. Nothing can run before that stop, which calls the thread again.
 */
static bool debugger_goes_first(struct ibudget_thread *t)
{
	return current->ptrace && ibudget_signal_trap_is_pending() && !t->machine.announce &&
	       (ibudget_arch_debugger_is_stepping() ||
		t->breakpoint_pc == instruction_pointer(current_pt_regs()));
}

static void check_restart(struct ibudget_thread *t)
{
	struct ibudget_machine *m = &t->machine;
	bool sa_restart;

	if (m->restarting && ibudget_arch_next_pc(current_pt_regs()) != t->restart_pc)
		ibudget_machine_diverted(m);
	m->handler_is_next = m->restarting && ibudget_signal_handler_is_next(&sa_restart);
}

static bool plan_and_act(struct ibudget_thread *t)
{
	struct ibudget_machine *m = &t->machine;
	u32 reason = reason_to_let_go(t);
	bool on_point;

	if (ibudget_thread_ended(t)) {
		ibudget_thread_release(t);
		return false;
	}
	if (reason) {
		finish(t, reason);
		return false;
	}
	/* Task work also runs inside some system calls, and in a thread that is being killed. */
	t->revisit = m->in_syscall;
	if (m->in_syscall || (current->flags & PF_SIGNALED) || ibudget_signal_is_doomed() ||
	    debugger_goes_first(t))
		return false;
	if (t->suspended) {
		ibudget_turn_set_still(t, false);
		ibudget_counter_stop(&t->counter);
		if (m->state == IBUDGET_COUNTING)
			ibudget_machine_enter(m, IBUDGET_FREE);
		ibudget_breakpoints_clear(t);
		return false;
	}

	if (t->has_order)
		take_order(t);
	if (t->drop_points)
		replace_points(t, NULL);
	if (is_unsupported(m)) {
		finish(t, IBUDGET_EVENT_UNSUPPORTED);
		return false;
	}
	check_restart(t);
	if (t->points && t->signal_pc && !m->moved)
		ibudget_points_interrupted(t->points, t->signal_pc);
	t->signal_pc = 0;
	on_point = visit_points(t);
	return carry_out(t, ibudget_machine_plan(m, at_point(t)), on_point);
}

/* As task work after a context switch, with no lock. Returns whether the last plan still holds. */
bool ibudget_run_switch_in(struct ibudget_thread *t)
{
	return !reason_to_let_go(t) && !is_unsupported(&t->machine) && !t->machine.lost &&
	       ibudget_counter_switch_in(&t->counter);
}

/* A tracer's stop comes before sys_enter, which has yet to take the restart off the count. */
static bool is_entering_restart(const struct ibudget_thread *t)
{
	return t->machine.restarting && t->machine.state == IBUDGET_COUNTING &&
	       !(current->flags & PF_EXITING) && ibudget_arch_at_traced_entry(current_pt_regs());
}

/* An exit that is not by a signal is in a system call; seccomp's passes neither tracepoint. */
static void notice_fatal_call(struct ibudget_thread *t)
{
	if ((current->flags & (PF_EXITING | PF_SIGNALED)) == PF_EXITING)
		ibudget_machine_syscall_enter(&t->machine);
}

/* At a tracer's stop on the way into a system call, sys_enter may yet undo it. */
static void commit_if_final(struct ibudget_thread *t)
{
	if (!t->machine.in_syscall || (current->flags & PF_EXITING) ||
	    !ibudget_arch_at_traced_entry(current_pt_regs()))
		ibudget_log_commit(t);
}

/* As task work: it may sleep, and no user instruction runs until it returns. */
void ibudget_run(struct ibudget_thread *t)
{
	mutex_lock(&t->lock);
	WRITE_ONCE(t->planning, true);
	if (!ibudget_syscall_settle(&t->syscall) || is_entering_restart(t)) {
		t->revisit = true;
	} else if (!t->released) {
		ibudget_signal_restore(&t->masks);
		ibudget_step_tidy(t);
		ibudget_run_end_step(t, true);
		notice_fatal_call(t);
		commit_if_final(t);
		collect(t);
		while (plan_and_act(t))
			cond_resched();
		if (!t->machine.in_syscall && t->machine.state != IBUDGET_HELD && !t->suspended)
			ibudget_syscall_patch(t);
	}
	WRITE_ONCE(t->planning, false);
	mutex_unlock(&t->lock);
}
