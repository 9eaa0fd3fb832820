// SPDX-License-Identifier: GPL-2.0

#include "compat/ptrace.h"
#include "thread/step.h"
#include "thread/watch.h"

static struct ibudget_record *staged_record(struct ibudget_thread *t)
{
	return t->budget.logging ? &t->writer.record : NULL;
}

/* Returns whether an instruction was carried out here, so that a new plan is due. */
bool ibudget_thread_begin_step(struct ibudget_thread *t)
{
	struct ibudget_stride stride;

	lockdep_assert_held(&t->lock);
	if (t->budget.logging)
		ibudget_log_stage(&t->writer, t->number, t->budget.done, true);
	ibudget_budget_step_begins(&t->budget);
	stride = ibudget_step_begin(&t->step, &t->breakpoints, &t->budget);
	if (stride.progress == IBUDGET_NOT_YET)
		return false;
	ibudget_budget_step_ended(&t->budget, stride);
	ibudget_thread_commit(t);
	return true;
}

/* Another thread of the process can hide it at any time, and with it the code and registers. */
static bool stage_in_trap(struct ibudget_thread *t)
{
	if (ibudget_nondumpable_ns(current) && !ibudget_may_control_current(&t->session->owner))
		return false;
	return ibudget_log_has_room(t->writer.log) &&
	       ibudget_log_stage(&t->writer, t->number, t->budget.done, false);
}

/* Returns whether the next step may begin at once. */
static bool take_stride(struct ibudget_thread *t, struct ibudget_stride stride, unsigned long pc)
{
	bool more =
		ibudget_budget_stepped(&t->budget, stride, pc, ibudget_watch_fails_condition(t));

	if (stride.progress != IBUDGET_RETIRED || !t->budget.logging)
		return more;
	ibudget_thread_commit(t);
	return more && stage_in_trap(t);
}

/* In a step trap. Returns whether the trap is ours, so that it must raise no signal. */
bool ibudget_thread_step_trapped(struct ibudget_thread *t, struct pt_regs *regs)
{
	bool ours = ibudget_step_is_ours(&t->step);
	struct ibudget_stride stride;

	if (!ibudget_step_is_active(&t->step))
		return false;
	stride = ibudget_step_trapped(&t->step);
	while (take_stride(t, stride, instruction_pointer(regs)) && ours) {
		stride = ibudget_step_continue(&t->step, &t->breakpoints, stride.progress,
					       staged_record(t));
		if (stride.progress == IBUDGET_NOT_YET)
			return true;
		if (stride.progress == IBUDGET_UNKNOWN)
			break;
	}
	ibudget_kick(&t->kick);
	return ours;
}

/* In the fault of an undefined instruction. Returns whether it must raise no signal. */
bool ibudget_thread_undefined(struct ibudget_thread *t, struct pt_regs *regs)
{
	const struct ibudget_budget *b = &t->budget;
	bool never_stops = READ_ONCE(b->suspended) || b->state == IBUDGET_AWAITING_EXEC;

	if (!READ_ONCE(t->session->has_marks) || (never_stops && ibudget_budget_is_live(b)) ||
	    !ibudget_faults_note(&t->faults, instruction_pointer(regs)))
		return false;
	ibudget_counter_exception(&t->clocks.instructions);
	ibudget_kick(&t->kick);
	return true;
}

/*
 * The kernel sends the thread from @pc to the abort handler of a restartable sequence. That comes
 * after task work, so any step was planned for another instruction. The kick plans again. But from
 * 6.19 on the kernel may run no more work before it returns, so the step stays in force, and a stop
 * point or an anchor there takes an interrupt.
 */
void ibudget_thread_abort(struct ibudget_thread *t, unsigned long pc, unsigned long handler)
{
	struct ibudget_budget *b = &t->budget;

	ibudget_syscall_unpatch(&t->syscall, pc);
	if (t->syscall.lookalike_pc == pc)
		t->syscall.lookalike_pc = handler;
	ibudget_budget_advance(b, ibudget_step_divert(&t->step, pc, handler, staged_record(t)));
	if (!b->mid_step)
		return;
	ibudget_kick(&t->kick);
	if (irqs_disabled() &&
	    (handler == b->branches.anchor ||
	     (b->points && ibudget_points_find(b->points, handler))) &&
	    !ibudget_arch_hasten_irq_work())
		ibudget_budget_advance(b, ibudget_stride(IBUDGET_UNKNOWN));
}
