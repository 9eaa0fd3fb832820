// SPDX-License-Identifier: GPL-2.0

#include <linux/bits.h>
#include <linux/errno.h>

#include "sim.h"

static void require(struct sim *t, bool holds, const char *fault)
{
	if (!holds && !t->fault)
		t->fault = fault;
}

static bool counts(const struct sim *t)
{
	return t->mode != IBUDGET_AWAITING_EXEC && t->request.engine != IBUDGET_ENGINE_NONE;
}

static bool counts_branches(const struct sim *t)
{
	return t->mode != IBUDGET_AWAITING_EXEC && (t->request.flags & IBUDGET_F_BRANCHES);
}

static bool has_exact_branches(const struct sim *t)
{
	return counts_branches(t) && !(t->request.flags & IBUDGET_F_LOOSE);
}

static bool counter_runs(const struct sim *t)
{
	return t->mode == IBUDGET_COUNTING && t->period;
}

static bool is_at_branch_stop(const struct sim *t)
{
	if (!counts_branches(t) || t->branches < t->branch_target)
		return false;
	if (t->request.flags & IBUDGET_F_LOOSE)
		return t->behind_stepped_branch;
	return t->branches == t->branch_target && (!t->request.branches.anchor || t->pc);
}

static bool is_at_call_stop(const struct sim *t)
{
	return (t->request.flags & IBUDGET_F_CALLS) && t->mode != IBUDGET_AWAITING_EXEC &&
	       t->calls >= t->call_target;
}

static u32 stop_due(const struct sim *t)
{
	if (t->mode == IBUDGET_AWAITING_EXEC || t->call_unfinished)
		return 0;
	if (t->exec_unreported)
		return IBUDGET_EVENT_EXEC;
	if (t->loss_unreported)
		return IBUDGET_EVENT_LOST;
	if (t->completed > t->target)
		return IBUDGET_EVENT_OVERSHOT;
	if (t->mode == IBUDGET_HELD)
		return 0;
	if (has_exact_branches(t) && (t->branches > t->branch_target || t->last_branch_unseen))
		return IBUDGET_EVENT_OVERSHOT;
	if (t->turn_end)
		return t->turn_end;
	if (t->no_tail)
		return IBUDGET_EVENT_OVERSHOT;
	if (t->completed == t->target || is_at_branch_stop(t) || is_at_call_stop(t))
		return IBUDGET_EVENT_EXPIRED;
	return t->hold_wanted ? IBUDGET_EVENT_INTERRUPTED : 0;
}

static void hold(struct sim *t, u32 event)
{
	require(t, t->budget.done == t->completed, "a stop has the wrong count");
	require(t, t->budget.calls == t->calls, "a stop has the wrong calls");
	require(t, t->budget.branches.done == t->branches, "a stop has the wrong branches");
	t->last_branch_unseen = false;
	t->hold_wanted = false;
	t->stops |= BIT(event);
	t->target = t->completed;
	t->turn_end = 0;
	t->at_syscall = event == IBUDGET_EVENT_SYSCALL;
	t->no_tail = false;
	t->exec_unreported = false;
	if (event == IBUDGET_EVENT_LOST)
		t->loss_unreported = false;
}

/* The thread has been kicked. It catches up, and takes any request. */
static struct ibudget_plan ask(struct sim *t, struct ibudget_scene scene)
{
	struct ibudget_budget *b = &t->budget;
	struct ibudget_plan plan;

	ibudget_budget_step_ended(b, ibudget_stride(IBUDGET_NOT_YET));
	ibudget_budget_counted(b, t->counter, t->counter_failed);
	t->counter = 0;
	t->counter_failed = false;
	ibudget_budget_counted_branches(b, t->branch_counter, t->branch_counter_failed);
	t->branch_counter = 0;
	t->branch_counter_failed = false;
	scene.pc = t->pc;
	while ((plan = ibudget_budget_plan(b, &scene)).action == IBUDGET_TAKE_REQUEST)
		ibudget_budget_take_request(b, 0);
	return plan;
}

static void check_periods(struct sim *t, const struct ibudget_plan *plan)
{
	require(t,
		counts(t) ? t->request.engine == IBUDGET_ENGINE_PMU && plan->period >= 2 :
			    !plan->period,
		"no counter can carry out the plan");
	require(t,
		counts_branches(t) ? t->request.branches.event && plan->branch_period >= 2 :
				     !plan->branch_period,
		"no counter of branches can carry out the plan");
}

/* The thread is on its way back to user mode, and asks what to do. */
static void replan_in(struct sim *t, struct ibudget_scene scene)
{
	static const enum ibudget_state mode_for[] = {
		[IBUDGET_HOLD] = IBUDGET_HELD,	   [IBUDGET_STAY_HELD] = IBUDGET_HELD,
		[IBUDGET_RUN_FREE] = IBUDGET_FREE, [IBUDGET_COUNT] = IBUDGET_COUNTING,
		[IBUDGET_STEP] = IBUDGET_STEPPING,
	};
	struct ibudget_plan plan = ask(t, scene);
	u32 due = stop_due(t);

	if (t->suspended) {
		require(t, plan.action == IBUDGET_SUSPEND, "a suspended thread is not let run");
		return;
	}
	require(t, plan.action >= IBUDGET_HOLD, "the thread is let go, or left with no plan");
	require(t, (plan.action == IBUDGET_HOLD ? plan.event : 0) == due,
		"not the stop that is due");
	if (due) {
		hold(t, due);
		ibudget_budget_hold(&t->budget, due);
	} else if (t->mode == IBUDGET_HELD) {
		require(t, plan.action == IBUDGET_STAY_HELD, "a held thread is let go");
	} else {
		require(t, plan.action != IBUDGET_STAY_HELD, "a thread is held with no report");
		require(t, (plan.action == IBUDGET_RUN_FREE) != (counts(t) || counts_branches(t)),
			"wrongly (un)observed");
		ibudget_budget_run(&t->budget, mode_for[plan.action], plan.once);
	}
	if (plan.action == IBUDGET_STEP)
		ibudget_budget_step_begins(&t->budget);
	if (plan.action == IBUDGET_COUNT)
		check_periods(t, &plan);
	if (plan.action == IBUDGET_COUNT || plan.action == IBUDGET_RUN_FREE)
		t->behind_stepped_branch = false;

	t->period = plan.period;
	t->branch_period = plan.branch_period;
	if (t->mode != IBUDGET_AWAITING_EXEC)
		t->mode = mode_for[plan.action];
}

static void replan(struct sim *t)
{
	replan_in(t, (struct ibudget_scene){});
}

static void step(struct sim *t, struct ibudget_stride stride)
{
	if (!ibudget_budget_stepped(&t->budget, stride, t->pc, false))
		replan(t);
}

static void trap(struct sim *t, enum ibudget_progress progress)
{
	step(t, ibudget_stride(progress));
}

static bool branch_overflow_is_late(const struct sim *t)
{
	return t->mode == IBUDGET_COUNTING &&
	       t->branch_counter > t->branch_period + t->request.branches.margin;
}

/* The promise itself: only an overflow later than the margin lets a thread start one too many. */
static void begin_instruction(struct sim *t)
{
	if (t->call_unfinished)
		return;
	require(t, !is_at_call_stop(t), "the thread runs past its last call");
	require(t, !t->hold_wanted || t->mode == IBUDGET_AWAITING_EXEC, "the turn is not ended");
	require(t, !is_at_branch_stop(t) || branch_overflow_is_late(t),
		"the thread runs past its branches");
	if (!counts(t) || t->completed < t->target)
		return;
	require(t, counter_runs(t) && t->counter > t->period + t->request.margin,
		"the thread runs past its budget");
}

/* After the counter has seen an instruction that brings the count to @count. */
static void note_tail(struct sim *t, u64 count)
{
	if (!counter_runs(t) || count != t->target)
		return;
	require(t, t->counter > t->period + t->request.margin, "the tail is missed");
	t->no_tail = true;
}

static void count_branch(struct sim *t)
{
	t->behind_stepped_branch = t->mode == IBUDGET_STEPPING;
	t->branches += counts_branches(t);
	if (t->mode != IBUDGET_COUNTING || !counts_branches(t))
		return;
	t->branch_counter++;
	if (has_exact_branches(t) && t->branches == t->branch_target &&
	    !t->budget.branches.watches_anchor) {
		require(t, branch_overflow_is_late(t), "the last branch is missed");
		t->last_branch_unseen = true;
	}
}

static void hit_anchor(struct sim *t)
{
	struct ibudget_hit hit = { .pc = t->pc, .branches = t->branch_counter, .can_pass = true };

	if (ibudget_budget_hit(&t->budget, &hit))
		return;
	require(t, t->branches >= t->branch_target, "an early hit costs a plan");
	replan(t);
}

static void run_instruction(struct sim *t, enum sim_event event)
{
	bool is_branch = event == SIM_BRANCH || event == SIM_BRANCH_TO_ANCHOR;

	begin_instruction(t);
	if (event == SIM_FAULT) {
		if (t->mode == IBUDGET_STEPPING)
			trap(t, IBUDGET_NOT_YET);
		return;
	}
	t->completed += counts(t);
	t->counter += counter_runs(t);
	note_tail(t, t->completed);
	t->pc = event == SIM_BRANCH_TO_ANCHOR || event == SIM_INSTRUCTION_TO_ANCHOR ? SIM_ANCHOR :
										      0;
	t->behind_stepped_branch = false;
	if (is_branch)
		count_branch(t);
	if (t->mode == IBUDGET_STEPPING)
		step(t, is_branch ? ibudget_branch_stride(SIM_ANCHOR) :
				    ibudget_stride(IBUDGET_RETIRED));
	else if (t->mode == IBUDGET_COUNTING && t->pc && t->budget.branches.watches_anchor)
		hit_anchor(t);
}

/* It is behind an instruction that it has not run by itself, or is no branch. */
static void move_on(struct sim *t)
{
	t->pc = 0;
	t->behind_stepped_branch = false;
}

static void finish_call(struct sim *t)
{
	t->completed += t->call_unfinished && t->call_counts;
	t->call_unfinished = false;
}

static void arm(struct sim *t, bool total)
{
	struct ibudget_pending_request request = {
		.count = total ? t->target : t->request.count,
		.margin = t->request.margin,
		.flags = IBUDGET_F_HOLD | IBUDGET_F_TURNS | (total ? IBUDGET_F_TOTAL : 0) |
			 (t->announces_exec ? IBUDGET_F_HOLD_AT_EXEC : 0) |
			 (t->mode == IBUDGET_AWAITING_EXEC ? IBUDGET_F_AT_EXEC : 0) |
			 t->request.flags,
		.engine = t->request.engine,
		.branches = t->request.branches,
		.calls = total ? t->call_target : t->request.calls,
	};

	if (total) {
		request.branches.count = t->branch_target;
	} else {
		t->target = t->completed + (t->call_unfinished && t->call_counts) + request.count;
		t->call_target = t->calls + request.calls;
		t->branch_target = t->branches + request.branches.count;
		t->last_branch_unseen = false;
	}
	t->hold_wanted = false;
	ibudget_budget_submit(&t->budget, &request);
	t->no_tail = false;
	t->at_syscall = false;
	if (t->mode == IBUDGET_HELD)
		t->mode = IBUDGET_FREE;
}

static void enter_syscall(struct sim *t, bool is_seen)
{
	begin_instruction(t);
	t->counter += counter_runs(t);
	if (t->mode == IBUDGET_STEPPING)
		ibudget_budget_step_ended(&t->budget, ibudget_stride(IBUDGET_IN_SYSCALL));
	if (is_seen)
		ibudget_budget_syscall_enter(&t->budget);
}

/* It must plan if it has a stop due that no overflow will bring, or has no step in force. */
static void exit_syscall(struct sim *t, struct ibudget_sysexit exit, bool has_unplanned_work)
{
	if (ibudget_budget_syscall_exit(&t->budget, &exit))
		replan(t);
	else
		require(t, !has_unplanned_work && !t->turn_end && t->mode != IBUDGET_STEPPING,
			"the thread leaves a call with no plan");
}

static void end_turn(struct sim *t, u32 event)
{
	/* A block outranks a wake-up, and each of them a rule. */
	if (!t->turn_end || t->turn_end == IBUDGET_EVENT_RETURNED)
		t->turn_end = event;
}

static void do_in_syscall(struct sim *t, enum sim_event what)
{
	switch (what) {
	case SIM_EXEC:
	case SIM_EXEC_ANNOUNCED:
		t->exec_unreported = t->announces_exec;
		ibudget_budget_exec(&t->budget);
		if (t->mode == IBUDGET_AWAITING_EXEC)
			t->mode = IBUDGET_FREE;
		break;
	case SIM_SYSCALL_WAKES:
		ibudget_budget_woke(&t->budget);
		end_turn(t, IBUDGET_EVENT_WOKE);
		break;
	case SIM_SYSCALL_BLOCKS:
		require(t, ibudget_budget_blocks(&t->budget, IBUDGET_SLEEP_INTERRUPTIBLE),
			"a block goes unseen");
		t->turn_end = IBUDGET_EVENT_WOKEN;
		break;
	case SIM_SYSCALL_HELD_BEHIND:
		end_turn(t, IBUDGET_EVENT_RETURNED);
		break;
	case SIM_SYSCALL_CUT_SHORT:
		end_turn(t, IBUDGET_EVENT_WOKEN);
		break;
	case SIM_SYSCALL_RUNS_TASK_WORK:
		require(t, ask(t, (struct ibudget_scene){}).action == IBUDGET_DEFER,
			"a plan is made inside a call");
		break;
	default:
		break;
	}
}

static void run_syscall(struct sim *t, enum sim_event how)
{
	bool restarts = how == SIM_SYSCALL_INTERRUPTED || how == SIM_SYSCALL_CUT_SHORT;
	struct ibudget_sysexit exit = {
		.restart_code = restarts ? -ERESTARTNOHAND : 0,
		.hold_behind = how == SIM_SYSCALL_HELD_BEHIND,
		.substitute_is_cut_short = how == SIM_SYSCALL_CUT_SHORT,
	};

	enter_syscall(t, how != SIM_SYSCALL_DENIED);
	if (!t->call_unfinished) {
		t->calls += t->mode != IBUDGET_AWAITING_EXEC;
		t->call_counts = counts(t);
		note_tail(t, t->completed + 1);
	}
	move_on(t);
	t->call_unfinished = true;
	do_in_syscall(t, how);
	if (!restarts)
		finish_call(t);
	exit_syscall(t, exit,
		     how == SIM_EXEC || how == SIM_EXEC_ANNOUNCED ||
			     how == SIM_SYSCALL_RUNS_TASK_WORK);
}

static void run_exec(struct sim *t, enum sim_event how)
{
	if (t->announces_exec != (how == SIM_EXEC_ANNOUNCED)) {
		t->announces_exec = how == SIM_EXEC_ANNOUNCED;
		arm(t, true);
		replan(t);
	}
	if (t->mode != IBUDGET_HELD)
		run_syscall(t, how);
}

static void intercept_syscall(struct sim *t)
{
	enter_syscall(t, true);
	ibudget_budget_syscall_undone(&t->budget);
	t->turn_end = IBUDGET_EVENT_SYSCALL;
	exit_syscall(t, (struct ibudget_sysexit){}, true);
}

static void enter_handler(struct sim *t)
{
	/* An interrupted call is over once its handler is certain, and a stop comes before that. */
	if (t->call_unfinished) {
		finish_call(t);
		replan_in(t, (struct ibudget_scene){ .handler_is_next = true });
	}
	ibudget_budget_signal(&t->budget, 0, false, true);
	if (t->mode != IBUDGET_HELD)
		replan(t);
}

static void lose(struct sim *t)
{
	t->loss_unreported = true;
	t->counter_failed = counter_runs(t);
	t->branch_counter_failed = t->mode == IBUDGET_COUNTING && !counter_runs(t);
	t->behind_stepped_branch = false;
	if (t->mode == IBUDGET_STEPPING)
		trap(t, IBUDGET_UNKNOWN);
}

static void end_control(struct sim *t, enum sim_event how)
{
	u32 event = how == SIM_HIDE ? IBUDGET_EVENT_DENIED : IBUDGET_EVENT_EXITED;
	struct ibudget_plan plan;

	if (how == SIM_HIDE)
		ibudget_budget_deny(&t->budget);
	if (how == SIM_CANCEL)
		ibudget_budget_mark_ended(&t->budget);
	plan = ask(t, (struct ibudget_scene){ .is_exiting = how == SIM_EXIT });
	if (how == SIM_CANCEL) {
		require(t, plan.action == IBUDGET_RELEASE, "a cancelled thread is kept");
	} else {
		require(t, plan.action == IBUDGET_FINISH && plan.event == event,
			"not the last event");
		t->stops |= BIT(event);
	}
	require(t, t->budget.done == t->completed + (t->call_unfinished && t->call_counts),
		"the last count is wrong");
	t->gone = true;
}

void ibudget_sim_init(struct sim *t, const struct sim_request *request)
{
	*t = (struct sim){ .request = *request,
			   .mode = request->at_exec ? IBUDGET_AWAITING_EXEC : IBUDGET_FREE };
	ibudget_budget_init(&t->budget);
	arm(t, false);
	ibudget_budget_arm(&t->budget, false);
	replan(t);
}

bool ibudget_sim_allows(const struct sim *t, enum sim_event event)
{
	bool runs = t->mode != IBUDGET_HELD && !t->suspended;

	if (t->gone)
		return false;
	switch (event) {
	case SIM_INTERRUPT:
	case SIM_SUSPEND_OR_RESUME:
	case SIM_HIDE:
	case SIM_CANCEL:
	case SIM_EXIT:
		return true;
	case SIM_REARM:
	case SIM_NEXT_ENGINE:
	case SIM_WANT_HOLD:
		return !t->suspended;
	case SIM_ANSWER:
		return t->at_syscall && !t->suspended;
	case SIM_SLIP:
		return t->mode == IBUDGET_HELD && !t->suspended;
	case SIM_LOSS:
		return runs && (t->mode == IBUDGET_COUNTING || t->mode == IBUDGET_STEPPING);
	case SIM_INSTRUCTION:
	case SIM_INSTRUCTION_TO_ANCHOR:
	case SIM_BRANCH:
	case SIM_BRANCH_TO_ANCHOR:
	case SIM_FAULT:
		return runs && !t->call_unfinished;
	case SIM_SYSCALL_INTERCEPTED:
		return runs && !t->call_unfinished && t->mode != IBUDGET_AWAITING_EXEC;
	default:
		return runs && (event < SIM_NR_COUNTING_EVENTS || t->mode != IBUDGET_AWAITING_EXEC);
	}
}

void ibudget_sim_apply(struct sim *t, enum sim_event event)
{
	switch (event) {
	case SIM_INSTRUCTION:
	case SIM_INSTRUCTION_TO_ANCHOR:
	case SIM_BRANCH:
	case SIM_BRANCH_TO_ANCHOR:
	case SIM_FAULT:
		run_instruction(t, event);
		return;
	case SIM_INTERRUPT:
		break;
	case SIM_WANT_HOLD:
		require(t, ibudget_budget_want_hold(&t->budget), "a hold is refused");
		t->hold_wanted = t->mode != IBUDGET_HELD;
		break;
	case SIM_HANDLER:
		enter_handler(t);
		return;
	case SIM_BREAKPOINT:
		t->counter += counter_runs(t);
		ibudget_budget_breakpoint(&t->budget, ibudget_stride(IBUDGET_RETIRED), true, 1);
		ibudget_budget_trap_raised(&t->budget);
		break;
	case SIM_EXEC:
	case SIM_EXEC_ANNOUNCED:
		run_exec(t, event);
		return;
	case SIM_LOSS:
		lose(t);
		return;
	case SIM_SLIP:
		/* Whatever the engine, or it would go unreported. */
		t->completed++;
		move_on(t);
		trap(t, IBUDGET_RETIRED);
		return;
	case SIM_ANSWER:
		t->completed += counts(t);
		t->calls++;
		move_on(t);
		ibudget_budget_syscall_answered(&t->budget);
		fallthrough;
	case SIM_REARM:
		arm(t, false);
		break;
	case SIM_NEXT_ENGINE:
		t->request.engine = t->request.engine % IBUDGET_ENGINE_NONE + 1;
		arm(t, true);
		break;
	case SIM_SYSCALL_INTERCEPTED:
		intercept_syscall(t);
		return;
	case SIM_SUSPEND_OR_RESUME:
		t->suspended = !t->suspended;
		ibudget_budget_suspend(&t->budget, t->suspended);
		break;
	case SIM_HIDE:
	case SIM_CANCEL:
	case SIM_EXIT:
		end_control(t, event);
		return;
	default:
		run_syscall(t, event);
		return;
	}
	replan(t);
}
