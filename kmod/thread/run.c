// SPDX-License-Identifier: GPL-2.0

#include <linux/sched/task_stack.h>

#include "thread/event.h"
#include "thread/handover.h"
#include "thread/run.h"
#include "thread/step.h"
#include "thread/watch.h"

/* Going on after an execve or a stop point with the same limit is no new budget. */
static void announce_request(struct ibudget_thread *t)
{
	bool counts = t->budget.engine != IBUDGET_ENGINE_NONE;

	if (counts && t->is_announced && t->announced_limit == t->budget.limit)
		return;
	ibudget_thread_announce(t, IBUDGET_NL_CANCELLED);
	WRITE_ONCE(t->announced_limit, counts ? t->budget.limit : IBUDGET_UNLIMITED);
	if (counts)
		ibudget_thread_announce(t, IBUDGET_NL_ARMED);
}

/* Returns whether that was done. The owner has gone by the registers of the thread's hold. */
static bool set_registers(struct ibudget_thread *t, unsigned long pc)
{
	struct ibudget_budget *b = &t->budget;
	bool retires = b->request.flags & IBUDGET_F_RETIRE;

	if (!(b->request.flags & IBUDGET_F_SET_REGS) || pc != t->stop_event.event.pc ||
	    !ibudget_memory_is_granted(&t->memory))
		return false;
	ibudget_arch_set_regs(current_pt_regs(), &b->request.registers);
	ibudget_budget_redirected(b, retires);
	if (retires && READ_ONCE(current->ptrace) && ibudget_arch_debugger_is_stepping())
		ibudget_signal_trap(TRAP_TRACE);
	return true;
}

/* The thread is in front of @pc. Returns where the request leaves it. */
static unsigned long take_request(struct ibudget_thread *t, unsigned long pc)
{
	struct ibudget_budget *b = &t->budget;
	/* Trapping a held thread where it stands is no new budget. */
	bool stays = b->state == IBUDGET_HELD && !b->request.count &&
		     !(b->request.flags & IBUDGET_F_TOTAL);

	if (set_registers(t, pc))
		pc = ibudget_arch_next_pc(current_pt_regs());
	if (ibudget_syscall_decide(&t->syscall, &b->request)) {
		ibudget_budget_syscall_answered(b);
		pc = ibudget_arch_next_pc(current_pt_regs());
	}
	ibudget_thread_commit(t);
	t->readings = b->request.readings;
	ibudget_budget_take_request(b, pc);
	t->writer.staged &= b->logging;
	if (!stays)
		announce_request(t);
	return pc;
}

static bool has_news(struct ibudget_thread *t)
{
	return READ_ONCE(t->budget.has_request) || ibudget_budget_has_ended(&t->budget) ||
	       !ibudget_may_control_current(&t->session->owner) ||
	       (t->budget.state == IBUDGET_STEPPING && ibudget_log_has_room(t->writer.log));
}

/* Signals go before copies, of which an owner could ask for one after another. */
static bool is_wanted_in_hold(struct ibudget_thread *t)
{
	return has_news(t) || (READ_ONCE(t->memory.transfer) && !signal_pending(current));
}

/* No breakpoint can fire in a hold, so they stay for the next turn, unless a debugger may want them. */
static void begin_wait(struct ibudget_thread *t)
{
	if (READ_ONCE(current->ptrace) || !t->budget.takes_turns)
		ibudget_breakpoints_free(&t->breakpoints);
	ibudget_budget_wait(&t->budget, true);
	mutex_unlock(&t->lock);
}

/*
 * Wait for a request or for room in the log, and return true; or return false to let the kernel
 * kill, stop or freeze the thread. A probe kicks it after a stop or a signal. But the cause may
 * vanish first, as when another thread takes the signal, and the guard is for that.
 */
static bool wait_and_lock(struct ibudget_thread *t)
{
	for (;;) {
		bool signalled = wait_event_interruptible(t->kick.hold, is_wanted_in_hold(t));

		if (signalled && (t->budget.flags & IBUDGET_F_SIGNALS))
			ibudget_signal_claim();
		if (signalled ? !ibudget_signal_postpone(&t->masks) : has_news(t))
			break;
		if (!signalled)
			ibudget_memory_run_transfer(&t->memory);
	}
	mutex_lock(&t->lock);
	ibudget_budget_wait(&t->budget, false);

	if (has_news(t)) {
		ibudget_signal_restore(&t->masks);
		return true;
	}
	ibudget_signal_leave_hold(&t->masks);
	ibudget_breakpoints_free(&t->breakpoints);
	if (fatal_signal_pending(current) || ibudget_arch_guard(&t->breakpoints))
		return false;
	return ibudget_thread_begin_step(t);
}

static bool hold(struct ibudget_thread *t)
{
	begin_wait(t);
	return wait_and_lock(t);
}

/* Leaves the thread as begin_wait() does. The event is too large to keep on the stack for long. */
static noinline_for_stack void report_or_pass(struct ibudget_thread *t, u32 type)
{
	struct ibudget_pending_relay *relay;
	struct ibudget_event stop;
	u32 next_leg;

	ibudget_event_enter_hold(t, type, &stop);
	relay = ibudget_baton_claim(&t->session->baton, &stop, &next_leg);
	if (relay)
		ibudget_queue_keep(&t->session->queue, &t->stop_event, &stop);
	else
		ibudget_event_report_hold(t, &stop);
	begin_wait(t);
	if (relay)
		ibudget_handover_in_relay(t, relay, next_leg, &stop);
}

static bool await_room(struct ibudget_thread *t)
{
	struct wait_queue_entry entry;
	bool plan_is_due;

	ibudget_signal_note_stop(&t->masks);
	init_waitqueue_entry(&entry, current);
	add_wait_queue(&t->writer.log->room, &entry);
	plan_is_due = hold(t);
	remove_wait_queue(&t->writer.log->room, &entry);
	return plan_is_due;
}

/* A scheduler's next turn is likely to want a breakpoint again. Others may want the registers. */
static void trim_breakpoints(struct ibudget_thread *t)
{
	ibudget_breakpoints_trim(&t->breakpoints,
				 t->budget.takes_turns && !READ_ONCE(current->ptrace));
}

static bool step(struct ibudget_thread *t, bool once)
{
	bool plan_is_due;

	ibudget_clocks_each(&t->clocks, ibudget_counter_pause);
	ibudget_budget_run(&t->budget, IBUDGET_STEPPING, once);
	/* A system call that restarts has its record already. */
	if (t->budget.logging && !t->budget.restart_code && !ibudget_log_has_room(t->writer.log))
		return await_room(t);
	plan_is_due = ibudget_thread_begin_step(t);
	if (!once || READ_ONCE(current->ptrace))
		trim_breakpoints(t);
	return plan_is_due;
}

static bool step_for_trial(struct ibudget_thread *t)
{
	bool plan_is_due = step(t, true);

	ibudget_budget_step_further(&t->budget, IBUDGET_TRIAL_STEPS);
	return plan_is_due;
}

static bool run_counter(struct ibudget_counter *counter, u64 period)
{
	if (period)
		return ibudget_counter_run(counter, period);
	ibudget_counter_stop(counter);
	return true;
}

static bool run_at_full_speed(struct ibudget_thread *t, const struct ibudget_plan *plan)
{
	if (plan->action == IBUDGET_COUNT && ibudget_trial_begin(&t->trial, &t->clocks, &t->budget))
		return step_for_trial(t);
	if (t->budget.state != IBUDGET_AWAITING_EXEC &&
	    !ibudget_step_let_run(&t->step, &t->budget, plan->on_point))
		return step(t, true);
	if (!ibudget_watch(t) || !run_counter(&t->clocks.instructions, plan->period) ||
	    !run_counter(&t->clocks.branches, plan->branch_period))
		return step(t, false);
	trim_breakpoints(t);
	ibudget_budget_run(&t->budget,
			   plan->action == IBUDGET_COUNT ? IBUDGET_COUNTING : IBUDGET_FREE, false);
	return false;
}

/* In place of a hold in front of a call. Returns whether the thread is behind that call now. */
static bool answer_reading(struct ibudget_thread *t)
{
	if (!ibudget_budget_may_answer_itself(&t->budget) || READ_ONCE(current->ptrace) ||
	    signal_pending(current) || !ibudget_memory_is_granted(&t->memory) ||
	    !ibudget_readings_answer(&t->readings, &t->syscall))
		return false;
	ibudget_budget_syscall_answered(&t->budget);
	atomic64_inc(&t->session->readings);
	return true;
}

/* Returns whether a new plan is due before the thread runs. */
static bool carry_out(struct ibudget_thread *t, struct ibudget_plan plan)
{
	ibudget_company_set_still(&t->step.member, t->budget.still);
	switch (plan.action) {
	case IBUDGET_RELEASE:
		ibudget_thread_tidy(t);
		ibudget_thread_release(t);
		break;
	case IBUDGET_FINISH:
		ibudget_thread_tidy(t);
		ibudget_event_report_and_release(t, plan.event);
		break;
	case IBUDGET_DEFER:
	case IBUDGET_TAKE_REQUEST:
		break;
	case IBUDGET_SUSPEND:
		ibudget_clocks_each(&t->clocks, ibudget_counter_stop);
		ibudget_breakpoints_free(&t->breakpoints);
		break;
	case IBUDGET_HOLD:
		ibudget_clocks_each(&t->clocks, ibudget_counter_pause);
		ibudget_signal_note_stop(&t->masks);
		report_or_pass(t, plan.event);
		return wait_and_lock(t);
	case IBUDGET_STAY_HELD:
		return hold(t);
	case IBUDGET_RUN_FREE:
	case IBUDGET_COUNT:
		return run_at_full_speed(t, &plan);
	case IBUDGET_STEP:
		return step(t, plan.once);
	}
	return false;
}

/*
 * A debugger has a trap coming, after which it may move the pc: back over its breakpoint, or out of
 * the copy that it has stepped. Nothing can run before that stop, which kicks the thread again.
 */
static bool debugger_goes_first(const struct ibudget_budget *b)
{
	return READ_ONCE(current->ptrace) && ibudget_signal_trap_is_pending() &&
	       (ibudget_arch_debugger_is_stepping() ||
		b->breakpoint_pc == instruction_pointer(current_pt_regs()));
}

/* The part of the scene that depends on the request. */
static struct ibudget_plan plan_in(struct ibudget_thread *t, struct ibudget_scene *scene)
{
	struct ibudget_budget *b = &t->budget;

	if (!scene->is_exiting) {
		scene->fails_condition = ibudget_watch_fails_condition(t);
		scene->signal_cannot_wait =
			ibudget_budget_postpones(b) && ibudget_signal_cannot_wait(b->restart_code);
	}
	return ibudget_budget_plan(b, scene);
}

static struct ibudget_plan make_plan(struct ibudget_thread *t)
{
	struct ibudget_scene scene = { .is_exiting = current->flags & PF_EXITING };
	struct ibudget_plan plan;

	ibudget_thread_check_rights(t);
	if (!scene.is_exiting) {
		scene.pc = ibudget_arch_next_pc(current_pt_regs());
		scene.is_being_killed =
			(current->flags & PF_SIGNALED) || ibudget_has_immutable_signal();
		scene.debugger_goes_first = debugger_goes_first(&t->budget);
		scene.is_32bit = ibudget_arch_task_is_32bit(current);
		scene.is_at_mark = ibudget_faults_judge(&t->faults, scene.pc);
		scene.handler_is_next = t->budget.restart_code && ibudget_signal_handler_is_next(0);
		scene.has_outside_signal = READ_ONCE(t->session->queue.outside_signal);
	}
	while ((plan = plan_in(t, &scene)).action == IBUDGET_TAKE_REQUEST) {
		scene.pc = take_request(t, scene.pc);
		scene.is_at_mark = false;
	}
	if (plan.action == IBUDGET_HOLD && plan.event == IBUDGET_EVENT_SYSCALL &&
	    answer_reading(t)) {
		scene.pc = ibudget_arch_next_pc(current_pt_regs());
		plan = plan_in(t, &scene);
	}
	return plan;
}

static bool is_at_traced_entry(void)
{
	return READ_ONCE(current->ptrace) && !(current->flags & PF_EXITING) &&
	       ibudget_arch_at_traced_entry(current_pt_regs());
}

/*
 * A tracer's stop comes before sys_enter, so the thread may be in a call that the counter has counted
 * and the budget has not heard of. One that is numbered -1 leaves the registers of an interrupt.
 */
static void notice_traced_syscall(struct ibudget_thread *t, bool has_counted_instructions)
{
	if (!READ_ONCE(current->ptrace) || (current->flags & PF_EXITING) || t->budget.in_syscall)
		return;
	if (is_at_traced_entry())
		ibudget_budget_syscall_enter(&t->budget);
	else if (has_counted_instructions &&
		 syscall_get_return_value(current, current_pt_regs()) == -ENOSYS)
		ibudget_counter_doubt_syscall(&t->clocks.instructions);
}

static void collect(struct ibudget_thread *t)
{
	bool has_counted_instructions = ibudget_counter_read(&t->clocks.instructions);
	bool lost;
	u64 ticks;

	if (ibudget_counter_read(&t->clocks.branches) || has_counted_instructions)
		notice_traced_syscall(t, has_counted_instructions);
	/* A run with no branch or no counter leaves no tick to show for it. */
	if (!t->budget.suspended && !(current->flags & PF_EXITING) &&
	    ibudget_syscall_is_new_entry(&t->syscall))
		ibudget_budget_syscall_enter(&t->budget);
	ticks = ibudget_counter_collect(&t->clocks.instructions, &lost);
	ibudget_budget_counted(&t->budget, ticks, lost);
	ticks = ibudget_counter_collect(&t->clocks.branches, &lost);
	ibudget_budget_counted_branches(&t->budget, ticks, lost);
}

/* Tell the budget what has happened since the thread was last here. */
static void catch_up(struct ibudget_thread *t)
{
	ibudget_signal_let_in(&t->masks);
	ibudget_signal_restore(&t->masks);
	ibudget_watch_end_pass(t);
	ibudget_step_tidy(&t->step);
	ibudget_thread_end_step(t);
	/* An exit that is not by a signal is in a system call; seccomp's passes neither tracepoint. */
	if ((current->flags & (PF_EXITING | PF_SIGNALED)) == PF_EXITING)
		ibudget_budget_syscall_enter(&t->budget);
	/* At a tracer's stop on the way into a system call, sys_enter may yet undo it. */
	if (!t->budget.in_syscall || !is_at_traced_entry())
		ibudget_thread_commit(t);
	ibudget_event_note_cpu(t);
	ibudget_trial_end(&t->trial, &t->clocks, &t->budget);
	collect(t);
}

static void postpone_signals(struct ibudget_thread *t)
{
	if (t->budget.flags & IBUDGET_F_SIGNALS)
		ibudget_signal_claim();
	ibudget_signal_shut_out(&t->masks);
}

static void plan_and_act(struct ibudget_thread *t)
{
	bool in_substitute = t->syscall.patched && !ibudget_syscall_settle(&t->syscall);
	struct ibudget_budget *b = &t->budget;

	lockdep_assert_held(&t->lock);
	if (t->released || !ibudget_budget_may_plan(b, in_substitute, is_at_traced_entry()))
		return;
	catch_up(t);
	while (carry_out(t, make_plan(t)))
		cond_resched();
	if (!b->in_syscall)
		ibudget_syscall_note_outside(&t->syscall);
	if (!ibudget_budget_is_about_to_run(b))
		return;
	if (t->syscall.substituted && ibudget_memory_is_granted(&t->memory))
		ibudget_syscall_patch(&t->syscall);
	/* A call that restarts runs with the program's mask, and a plan follows it. */
	if (ibudget_budget_postpones(b) && !b->restart_code && !t->masks.set_aside)
		postpone_signals(t);
}

/*
 * A thread that was armed with no stop is taken to be in a system call until sys_exit, or its
 * registers, show that it is not. They cannot tell a call that runs task work, as io_uring's do, from
 * one that was just past sys_exit. So the guard kicks it again, should it get to its next instruction.
 */
static void find_out_if_in_syscall(struct ibudget_thread *t)
{
	bool is_certain = !t->budget.in_syscall || syscall_get_nr(current, current_pt_regs()) == -1;

	mutex_lock(&t->lock);
	if (!t->released && !(current->flags & PF_EXITING) &&
	    (is_certain || !ibudget_arch_guard(&t->breakpoints))) {
		ibudget_breakpoints_free(&t->breakpoints);
		ibudget_budget_not_in_syscall(&t->budget, is_certain);
	}
	mutex_unlock(&t->lock);
}

/* After a context switch, with no lock. */
static bool plan_still_holds(struct ibudget_thread *t)
{
	ibudget_thread_check_rights(t);
	return !(current->flags & PF_EXITING) &&
	       ibudget_budget_plan_holds(&t->budget, ibudget_arch_task_is_32bit(current)) &&
	       ibudget_clocks_are_running(&t->clocks) &&
	       ibudget_clocks_both(&t->clocks, ibudget_counter_switch_in);
}

/* As task work: no user instruction runs until it returns. */
void ibudget_run(struct callback_head *work)
{
	struct ibudget_thread *t = container_of(work, struct ibudget_thread, kick.work);
	bool wants_plan;

	if (!ibudget_kick_answer(&t->kick, &wants_plan))
		return;
	WRITE_ONCE(t->is_planning, true);
	if (t->budget.may_be_in_syscall)
		find_out_if_in_syscall(t);
	if (wants_plan || !plan_still_holds(t)) {
		mutex_lock(&t->lock);
		WRITE_ONCE(t->breakpoints.own_reads, true);
		plan_and_act(t);
		WRITE_ONCE(t->breakpoints.own_reads, false);
		mutex_unlock(&t->lock);
	}
	WRITE_ONCE(t->is_planning, false);
	ibudget_thread_put(t);
}
