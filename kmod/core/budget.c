// SPDX-License-Identifier: GPL-2.0

#include <linux/slab.h>

#include "core/budget.h"

static bool counts(const struct ibudget_budget *b)
{
	return b->engine != IBUDGET_ENGINE_NONE;
}

static bool counter_runs(const struct ibudget_budget *b)
{
	return b->state == IBUDGET_COUNTING && counts(b);
}

void ibudget_budget_init(struct ibudget_budget *b)
{
	*b = (struct ibudget_budget){ .state = IBUDGET_FREE,
				      .engine = IBUDGET_ENGINE_NONE,
				      .call_limit = IBUDGET_UNLIMITED };
}

/* It may be long until the thread takes its first request, and some of that holds at once. */
void ibudget_budget_arm(struct ibudget_budget *b, bool may_be_in_syscall)
{
	b->flags = b->request.flags;
	b->engine = b->request.engine;
	b->takes_turns = b->flags & IBUDGET_F_TURNS;
	b->may_be_in_syscall = may_be_in_syscall;
	b->in_syscall = may_be_in_syscall;
	if (b->flags & IBUDGET_F_AT_EXEC)
		b->state = IBUDGET_AWAITING_EXEC;
}

void ibudget_budget_inherit(struct ibudget_budget *b, const struct ibudget_budget *creator)
{
	b->flags = creator->flags;
	b->exit_kill = READ_ONCE(creator->exit_kill);
	b->takes_turns = creator->takes_turns;
	b->pending_event = IBUDGET_EVENT_BORN;
}

/* Takes the request's points. If it replaces another, what that has promised must still hold. */
void ibudget_budget_submit(struct ibudget_budget *b, struct ibudget_pending_request *request)
{
	struct ibudget_pending_request *earlier = &b->request;

	if (b->has_request) {
		request->call = earlier->call;
		request->flags |= earlier->flags & (IBUDGET_F_BEHIND | IBUDGET_F_RESTART);
		request->result = earlier->result;
		request->substitute = earlier->substitute;
		request->flags |= earlier->flags & (IBUDGET_F_SET_REGS | IBUDGET_F_RETIRE);
		request->registers = earlier->registers;
		if (request->flags & ~earlier->flags & IBUDGET_F_KEEP_POINTS) {
			request->flags &= ~IBUDGET_F_KEEP_POINTS;
			swap(request->points, earlier->points);
		}
	}
	kvfree(earlier->points);
	b->request = *request;
	request->points = NULL;
	WRITE_ONCE(b->exit_kill, request->flags & IBUDGET_F_EXITKILL);
	WRITE_ONCE(b->has_request, true);
	WRITE_ONCE(b->held, false);
	b->offers_syscall = false;
	WRITE_ONCE(b->hold_is_wanted, false);
}

void ibudget_budget_suspend(struct ibudget_budget *b, bool suspended)
{
	WRITE_ONCE(b->suspended, suspended);
}

/* Returns false if its latest request lets it have no hold. */
bool ibudget_budget_want_hold(struct ibudget_budget *b)
{
	if (!b->held && !((b->has_request ? b->request.flags : b->flags) & IBUDGET_F_HOLD))
		return false;
	WRITE_ONCE(b->hold_is_wanted, !b->held);
	return true;
}

/* Returns whether this call has ended it. */
bool ibudget_budget_mark_ended(struct ibudget_budget *b)
{
	return !atomic_xchg(&b->ended, true);
}

void ibudget_budget_deny(struct ibudget_budget *b)
{
	WRITE_ONCE(b->denied, true);
}

static void report_loss(struct ibudget_budget *b)
{
	b->lost = true;
	WRITE_ONCE(b->inexact, true);
}

static void lose_branches(struct ibudget_budget *b)
{
	ibudget_branches_lose_trail(&b->branches);
	if (!b->branches.on)
		return;
	b->lost = true;
	WRITE_ONCE(b->branches.inexact, true);
}

/* Instructions have run that the counts lack. A thread with no engine has no count to spoil. */
void ibudget_budget_lose(struct ibudget_budget *b)
{
	if (counts(b))
		report_loss(b);
	lose_branches(b);
}

/* The counter of instructions has been read. */
void ibudget_budget_counted(struct ibudget_budget *b, u64 ticks, bool some_are_missing)
{
	u64 excess = min(ticks, b->overcounted);

	/* The rest was collected before it was known not to count. */
	WRITE_ONCE(b->done, b->done - min(b->done, b->overcounted - excess) + (ticks - excess));
	WRITE_ONCE(b->overcounted, 0);
	if (ticks > excess) {
		b->by_counter = true;
		b->moved |= !b->stands_at_pass;
	}
	b->stands_at_pass = false;
	if (some_are_missing && counts(b))
		report_loss(b);
	/* A breakpoint instruction that raises no signal is a uprobe, which runs code unseen. */
	if (b->breakpoint_unclaimed)
		ibudget_budget_lose(b);
	b->breakpoint_unclaimed = false;
}

void ibudget_budget_counted_branches(struct ibudget_budget *b, u64 branches, bool some_are_missing)
{
	ibudget_branches_counted(&b->branches, branches);
	if (some_are_missing)
		lose_branches(b);
}

static void retire(struct ibudget_budget *b, struct ibudget_stride stride)
{
	/* What slips past a hold counts with any engine, or it would go unreported. */
	if (counts(b) || b->state == IBUDGET_HELD)
		WRITE_ONCE(b->done, b->done + stride.ticks);
	ibudget_branches_stepped(&b->branches, stride);
	b->restart_code = 0;
	b->by_counter = false;
	b->moved = true;
}

/* The instruction that has just run does not count, but the counter cannot know that. */
static void discount(struct ibudget_budget *b)
{
	if (counter_runs(b))
		WRITE_ONCE(b->overcounted, b->overcounted + 1);
}

/* The thread has entered the kernel by an instruction that retires. */
static void tally_syscall(struct ibudget_budget *b)
{
	if (counter_runs(b))
		WRITE_ONCE(b->syscalls, b->syscalls + 1);
}

/* The thread has made a stride, and is still in mid-step. */
void ibudget_budget_advance(struct ibudget_budget *b, struct ibudget_stride stride)
{
	switch (stride.progress) {
	case IBUDGET_NOT_YET:
		break;
	case IBUDGET_RETIRED:
		retire(b, stride);
		break;
	case IBUDGET_IN_SYSCALL:
		if (!b->restart_code)
			retire(b, stride);
		ibudget_budget_syscall_enter(b);
		break;
	case IBUDGET_UNKNOWN:
		/* With no count to lose, it may still have passed a stop point. */
		if (counts(b) || b->points)
			report_loss(b);
		lose_branches(b);
		break;
	}
}

/* Returns whether the next instruction, at @pc, may have a stop point on it. */
static bool visit_points(struct ibudget_budget *b, unsigned long pc, bool fails_condition)
{
	bool moved = b->moved;

	if (!b->points || b->state == IBUDGET_AWAITING_EXEC)
		return false;
	if (b->restart_code)
		return true;
	b->moved = false;
	return ibudget_points_visit(b->points, pc, moved, !fails_condition);
}

static bool at_point(const struct ibudget_budget *b)
{
	return b->points && b->points->reached;
}

/* In a step trap, at @pc. Returns whether the thread may take another step with no new plan. */
bool ibudget_budget_stepped(struct ibudget_budget *b, struct ibudget_stride stride,
			    unsigned long pc, bool fails_condition)
{
	WRITE_ONCE(b->steps, b->steps + stride.trapped);
	if (stride.progress == IBUDGET_RETIRED) {
		retire(b, stride);
		b->steps_to_plan -= !!b->steps_to_plan;
		if (b->points)
			visit_points(b, pc, fails_condition);
	} else if (stride.progress != IBUDGET_NOT_YET) {
		ibudget_budget_advance(b, stride);
		return false;
	}
	return b->state == IBUDGET_STEPPING && b->steps_to_plan && b->done < b->limit &&
	       !at_point(b) && !ibudget_branches_are_spent(&b->branches, pc) &&
	       !ibudget_branches_are_overshot(&b->branches);
}

static bool may_pass_point(const struct ibudget_stop_point *point, const struct ibudget_hit *hit)
{
	/* A debugger can come between the hit and the instruction, and leave no sign of that. */
	return !hit->is_traced && (hit->fails_condition || point->hits_left > 1);
}

/* In the trap of a breakpoint. Returns whether the thread may run on with no new plan. */
bool ibudget_budget_hit(struct ibudget_budget *b, const struct ibudget_hit *hit)
{
	const struct ibudget_branch_count *branches = &b->branches;
	bool at_anchor = branches->watches_anchor && hit->pc == branches->anchor;
	const struct ibudget_stop_point *point;

	ibudget_budget_end_pass(b, hit->pc, false);
	if (!hit->can_pass || (b->state != IBUDGET_FREE && b->state != IBUDGET_COUNTING) ||
	    (at_anchor && hit->branches >= ibudget_left(branches->done, branches->limit)))
		return false;
	point = b->points ? ibudget_points_find(b->points, hit->pc) : NULL;
	if (!point || !may_pass_point(point, hit))
		return !point && at_anchor;
	ibudget_points_visit(b->points, hit->pc, true, !hit->fails_condition);
	b->passed = true;
	return true;
}

/*
 * The thread is in the kernel at @pc, ahead of any collection. If it has been sent on from a stop
 * point, no count tells whether it has come round to there again, but only whether it @is_behind_hit.
 */
void ibudget_budget_end_pass(struct ibudget_budget *b, unsigned long pc, bool is_behind_hit)
{
	if (!b->passed)
		return;
	b->passed = false;
	b->stands_at_pass = is_behind_hit && pc == b->points->last_pc;
	b->moved = !b->stands_at_pass;
}

/* The step is out of the registers. The thread must plan before it goes on. */
void ibudget_budget_step_ended(struct ibudget_budget *b, struct ibudget_stride stride)
{
	ibudget_budget_advance(b, stride);
	/* From here on another thread may release this one. */
	smp_store_release(&b->mid_step, false);
}

/*
 * The thread has run a breakpoint instruction, which has ended any step, and is at @pc. Under a
 * tracer that is taken for the tracer's own, and counts only if its signal reaches the program.
 */
void ibudget_budget_breakpoint(struct ibudget_budget *b, struct ibudget_stride stride, bool traced,
			       unsigned long pc)
{
	ibudget_budget_step_ended(b, traced ? ibudget_stride(IBUDGET_NOT_YET) : stride);
	tally_syscall(b);
	if (traced) {
		discount(b);
		b->breakpoint_pc = pc;
	}
	b->breakpoint_unclaimed = true;
}

/* The thread has raised SIGTRAP for itself. */
void ibudget_budget_trap_raised(struct ibudget_budget *b)
{
	b->breakpoint_unclaimed = false;
}

/* A signal is delivered at @pc. @is_breakpoints says that it is the kind that one of those raises. */
void ibudget_budget_signal(struct ibudget_budget *b, unsigned long pc, bool is_breakpoints,
			   bool has_handler)
{
	if (is_breakpoints && b->breakpoint_pc == pc) {
		b->breakpoint_pc = 0;
		retire(b, ibudget_stride(IBUDGET_RETIRED));
	}
	if (has_handler) {
		/* The call's result is in the handler's frame by the next plan. */
		if (b->restart_code)
			b->returned = false;
		ibudget_budget_no_restart(b);
		b->signal_pc = pc;
	}
}

void ibudget_budget_syscall_enter(struct ibudget_budget *b)
{
	if (b->in_syscall)
		return;
	tally_syscall(b);
	b->restarted = b->restart_code;
	if (b->restarted)
		discount(b);
	else
		WRITE_ONCE(b->calls, b->calls + b->has_begun);
	b->restart_code = 0;
	WRITE_ONCE(b->in_syscall, true);
}

/* The call just entered will not run, and the thread is back in front of it. */
void ibudget_budget_syscall_undone(struct ibudget_budget *b)
{
	discount(b);
	WRITE_ONCE(b->calls, b->calls - (b->has_begun && !b->restarted));
	if (b->state == IBUDGET_STEPPING) {
		WRITE_ONCE(b->done, b->done - counts(b));
		ibudget_branches_extend_trail(&b->branches, -1);
		b->moved = false;
	}
	b->turn_end = IBUDGET_EVENT_SYSCALL;
}

/* The request that the thread is about to take has set its registers. */
void ibudget_budget_redirected(struct ibudget_budget *b, bool retires)
{
	WRITE_ONCE(b->state, IBUDGET_FREE);
	WRITE_ONCE(b->calls, b->calls + retires);
	retire(b, (struct ibudget_stride){ IBUDGET_RETIRED, .ticks = retires });
}

/* The call that has been undone is answered: by the thread, or the request that it is to take. */
void ibudget_budget_syscall_answered(struct ibudget_budget *b)
{
	b->turn_end = 0;
	ibudget_budget_redirected(b, true);
}

static bool calls_are_spent(const struct ibudget_budget *b)
{
	return b->calls >= b->call_limit;
}

/* Returns whether the thread must plan before it goes on. */
bool ibudget_budget_syscall_exit(struct ibudget_budget *b, const struct ibudget_sysexit *exit)
{
	/* A call that seccomp denies is seen only as it returns. */
	ibudget_budget_syscall_enter(b);
	WRITE_ONCE(b->in_syscall, false);
	b->has_forked = false;
	b->restart_code = exit->restart_code;
	b->restart_pc = exit->restart_pc;
	if (exit->hold_behind && !READ_ONCE(b->suspended))
		b->returned = true;
	/* It may never have blocked, but the owner must write what remains before a handler runs. */
	if (exit->substitute_is_cut_short && !b->turn_end)
		b->turn_end = IBUDGET_EVENT_WOKEN;

	if (exit->counter_is_upset || exit->is_32bit || b->replan_at_sysexit || b->denied ||
	    ibudget_budget_watches(b) || b->turn_end || b->returned || b->lost ||
	    calls_are_spent(b) || ibudget_budget_postpones(b) || READ_ONCE(b->hold_is_wanted))
		return true;
	/* A late overflow may be on its way, and a stop comes before a signal is delivered. */
	if (b->state == IBUDGET_COUNTING)
		return exit->has_signal;
	return b->state == IBUDGET_STEPPING || b->state == IBUDGET_HELD;
}

/* Ends the guess. If that is not certain, any count is in doubt: also one that starts later. */
void ibudget_budget_not_in_syscall(struct ibudget_budget *b, bool is_certain)
{
	if (!is_certain) {
		b->lost |= counts(b) || (b->flags & IBUDGET_F_BRANCHES);
		WRITE_ONCE(b->inexact, true);
		WRITE_ONCE(b->branches.inexact, true);
	}
	WRITE_ONCE(b->in_syscall, false);
	b->may_be_in_syscall = false;
}

/* A handler or a debugger takes the thread elsewhere: if its call runs again, that counts. */
void ibudget_budget_no_restart(struct ibudget_budget *b)
{
	b->restart_code = 0;
}

void ibudget_budget_exec(struct ibudget_budget *b)
{
	b->drop_points = b->state != IBUDGET_AWAITING_EXEC;
	b->replan_at_sysexit = true;
	if (b->state == IBUDGET_AWAITING_EXEC)
		WRITE_ONCE(b->state, IBUDGET_FREE);
	if (b->flags & IBUDGET_F_HOLD_AT_EXEC)
		b->pending_event = IBUDGET_EVENT_EXEC;
}

/* The thread has made another runnable. */
void ibudget_budget_woke(struct ibudget_budget *b)
{
	if (b->takes_turns && b->in_syscall && !b->turn_end)
		b->turn_end = IBUDGET_EVENT_WOKE;
}

void ibudget_budget_forked(struct ibudget_budget *b)
{
	b->has_forked = b->in_syscall;
	ibudget_budget_woke(b);
}

static bool is_blocked(const struct ibudget_budget *b, enum ibudget_sleep sleep)
{
	/* A tracer has stopped it between a call that it was blocked in and the restart. */
	if (sleep == IBUDGET_SLEEP_TRACED)
		return (b->flags & IBUDGET_F_REST_STOPPED) && b->restart_code &&
		       b->turn_end == IBUDGET_EVENT_WOKEN && !READ_ONCE(b->suspended);
	/* A tracer stops an exec before the thread can come to its hold. */
	if (sleep == IBUDGET_SLEEP_HALTED || sleep == IBUDGET_SLEEP_ANY)
		return b->state != IBUDGET_HELD && b->state != IBUDGET_AWAITING_EXEC &&
		       (!b->pending_event || (b->pending_event == IBUDGET_EVENT_EXEC &&
					      sleep == IBUDGET_SLEEP_HALTED)) &&
		       b->turn_end != IBUDGET_EVENT_SYSCALL && !READ_ONCE(b->suspended);
	if (!b->in_syscall || b->state == IBUDGET_AWAITING_EXEC)
		return false;
	return sleep == IBUDGET_SLEEP_INTERRUPTIBLE ||
	       (sleep == IBUDGET_SLEEP_VFORK && b->has_forked);
}

/* A thread that takes turns goes to sleep. Returns whether that ends its turn. */
bool ibudget_budget_blocks(struct ibudget_budget *b, enum ibudget_sleep sleep)
{
	if (!is_blocked(b, sleep) || !ibudget_budget_is_live(b))
		return false;
	b->turn_end = IBUDGET_EVENT_WOKEN;
	b->still = true;
	return true;
}

bool ibudget_budget_rests_in_hold(const struct ibudget_budget *b, enum ibudget_sleep sleep)
{
	if (b->state != IBUDGET_HELD || READ_ONCE(b->has_request) || ibudget_budget_has_ended(b))
		return false;
	return (b->waiting && sleep == IBUDGET_SLEEP_INTERRUPTIBLE) ||
	       sleep == IBUDGET_SLEEP_STOPPED || sleep == IBUDGET_SLEEP_TRACED ||
	       sleep == IBUDGET_SLEEP_HALTED;
}

/* A 32-bit program can be announced and held, so that its owner can turn it away unrun. */
static bool is_unsupported(const struct ibudget_budget *b, bool is_32bit)
{
	return is_32bit && !b->pending_event && b->state != IBUDGET_HELD &&
	       b->state != IBUDGET_AWAITING_EXEC;
}

/* After a context switch: whether a thread that was counting needs no new plan. */
bool ibudget_budget_plan_holds(const struct ibudget_budget *b, bool is_32bit)
{
	return !b->denied && !b->lost && !is_unsupported(b, is_32bit);
}

/*
 * If not, even the counter's reading waits for the end of the call. A tracer's stop comes before
 * sys_enter, which has yet to take a restart off the count.
 */
bool ibudget_budget_may_plan(struct ibudget_budget *b, bool in_substitute, bool at_traced_entry)
{
	if (!in_substitute && !(at_traced_entry && b->restart_code && b->state == IBUDGET_COUNTING))
		return true;
	b->replan_at_sysexit = true;
	return false;
}

static void replace_points(struct ibudget_budget *b, struct ibudget_points *points)
{
	kvfree(b->points);
	b->points = points;
	b->drop_points = false;
	b->moved = false;
}

void ibudget_budget_take_request(struct ibudget_budget *b, unsigned long pc)
{
	struct ibudget_pending_request *request = &b->request;

	b->flags = request->flags;
	b->limit = ibudget_limit(b->done, request->count, b->flags);
	b->margin = request->margin;
	b->call_limit = b->flags & IBUDGET_F_CALLS ?
				ibudget_limit(b->calls, request->calls, b->flags) :
				IBUDGET_UNLIMITED;
	ibudget_branches_aim(&b->branches, &request->branches, b->flags,
			     request->calibration.min_period);
	b->condition = request->condition;
	WRITE_ONCE(b->engine, request->engine);
	b->logging = b->flags & IBUDGET_F_LOG;
	b->by_counter = false;
	b->returned = b->returned && (b->flags & IBUDGET_F_HOLD);
	if (b->state == IBUDGET_HELD)
		WRITE_ONCE(b->state, IBUDGET_FREE);
	if (!(b->flags & IBUDGET_F_KEEP_POINTS))
		replace_points(b, request->points);
	if (request->points)
		ibudget_points_stand(request->points, pc);
	request->points = NULL;
	WRITE_ONCE(b->has_request, false);
}

static bool is_interrupted(const struct ibudget_budget *b, const struct ibudget_scene *scene)
{
	if (b->hold_is_wanted)
		return true;
	if (ibudget_budget_postpones(b))
		return scene->signal_cannot_wait;
	return scene->has_outside_signal && b->takes_turns && (b->flags & IBUDGET_F_SIGNALS);
}

static u32 reason_to_stop(const struct ibudget_budget *b, const struct ibudget_scene *scene)
{
	if (b->pending_event)
		return b->pending_event;
	/* The call is counted, but it is not over. */
	if (b->restart_code && !scene->handler_is_next && b->state != IBUDGET_HELD)
		return 0;
	if (b->lost)
		return IBUDGET_EVENT_LOST;
	if (b->done > b->limit)
		return IBUDGET_EVENT_OVERSHOT;
	if (b->state == IBUDGET_HELD)
		return 0;
	if (ibudget_branches_are_overshot(&b->branches))
		return IBUDGET_EVENT_OVERSHOT;
	if (b->turn_end)
		return b->turn_end;
	if (b->returned)
		return IBUDGET_EVENT_RETURNED;
	if (at_point(b))
		return IBUDGET_EVENT_POINT;
	/*
	 * With no step behind it the thread may be further on than its count says: by some laps of
	 * a rep, a fault, or an instruction that the kernel has emulated.
	 */
	if (b->done == b->limit)
		return b->by_counter ? IBUDGET_EVENT_OVERSHOT : IBUDGET_EVENT_EXPIRED;
	if (calls_are_spent(b) || ibudget_branches_are_spent(&b->branches, scene->pc))
		return IBUDGET_EVENT_EXPIRED;
	if (scene->is_at_mark)
		return IBUDGET_EVENT_MARK;
	return is_interrupted(b, scene) ? IBUDGET_EVENT_INTERRUPTED : 0;
}

static struct ibudget_plan plan_of(enum ibudget_action action, u32 event)
{
	return (struct ibudget_plan){ .action = action, .event = event };
}

/* Returns the period of the counter of instructions, or 0 if the thread has to step. */
static u64 plan_instructions(const struct ibudget_budget *b)
{
	u64 period = ibudget_period(ibudget_left(b->done, b->limit), b->margin);

	return b->engine == IBUDGET_ENGINE_PMU && period >= IBUDGET_MIN_PERIOD ? period : 0;
}

static struct ibudget_plan plan_to_run(struct ibudget_budget *b, unsigned long pc, bool on_point)
{
	struct ibudget_branch_count *branches = &b->branches;
	struct ibudget_plan plan = {
		.action = IBUDGET_STEP,
		.period = plan_instructions(b),
		.branch_period = branches->on ? ibudget_branches_plan(branches) : 0,
	};

	plan.on_point = on_point || (branches->watches_anchor && pc == branches->anchor);
	if ((counts(b) && !plan.period) || (branches->on && !plan.branch_period))
		return plan;
	/* With no count, only a step off a stop point tells the next arrival from this one. */
	if (!counts(b) && plan.on_point)
		plan.once = true;
	else
		plan.action = ibudget_budget_is_measured(b) ? IBUDGET_COUNT : IBUDGET_RUN_FREE;
	return plan;
}

static struct ibudget_plan stop_or_run(struct ibudget_budget *b, const struct ibudget_scene *scene)
{
	bool on_point;
	u32 event;

	if (scene->pc != b->restart_pc)
		ibudget_budget_no_restart(b);
	if (b->points && b->signal_pc && !b->moved)
		ibudget_points_interrupted(b->points, b->signal_pc);
	b->signal_pc = 0;
	if (b->state == IBUDGET_AWAITING_EXEC)
		return plan_of(IBUDGET_RUN_FREE, 0);
	on_point = visit_points(b, scene->pc, scene->fails_condition);
	event = reason_to_stop(b, scene);
	if (event && !b->pending_event && !(b->flags & IBUDGET_F_HOLD))
		return plan_of(IBUDGET_FINISH, event);
	if (event || b->state == IBUDGET_HELD) {
		b->still = true;
		return plan_of(event ? IBUDGET_HOLD : IBUDGET_STAY_HELD, event);
	}
	/* A call that has ended the turn may restart, but the thread is held right behind it. */
	b->still = b->still && b->restart_code && b->turn_end;
	return plan_to_run(b, scene->pc, on_point);
}

/* Decide what a thread does that is about to return to user mode. It may free stop points. */
struct ibudget_plan ibudget_budget_plan(struct ibudget_budget *b, const struct ibudget_scene *scene)
{
	if (ibudget_budget_has_ended(b))
		return plan_of(IBUDGET_RELEASE, 0);
	if (b->denied || scene->is_exiting)
		return plan_of(IBUDGET_FINISH,
			       b->denied ? IBUDGET_EVENT_DENIED : IBUDGET_EVENT_EXITED);
	/* Task work also runs inside some system calls, and in a thread that is being killed. */
	b->replan_at_sysexit = b->in_syscall;
	if (b->in_syscall || scene->is_being_killed ||
	    (scene->debugger_goes_first && !b->pending_event))
		return plan_of(IBUDGET_DEFER, 0);
	if (b->suspended) {
		b->still = false;
		if (b->state == IBUDGET_COUNTING)
			WRITE_ONCE(b->state, IBUDGET_FREE);
		return plan_of(IBUDGET_SUSPEND, 0);
	}
	if (b->has_request)
		return plan_of(IBUDGET_TAKE_REQUEST, 0);
	if (b->drop_points)
		replace_points(b, NULL);
	if (is_unsupported(b, scene->is_32bit))
		return plan_of(IBUDGET_FINISH, IBUDGET_EVENT_UNSUPPORTED);
	return stop_or_run(b, scene);
}

/* The thread runs on in @state. It may step where it was told to count, and do so only @once. */
void ibudget_budget_run(struct ibudget_budget *b, enum ibudget_state state, bool once)
{
	if (b->state == IBUDGET_AWAITING_EXEC)
		return;
	WRITE_ONCE(b->state, state);
	b->has_begun = true;
	b->steps_to_plan = once ? 0 : IBUDGET_STEPS_PER_PLAN;
	if (state != IBUDGET_STEPPING)
		ibudget_branches_lose_trail(&b->branches);
}

/* It has been told to step once, and goes on for so many @steps. */
void ibudget_budget_step_further(struct ibudget_budget *b, u32 steps)
{
	b->steps_to_plan = steps;
}

void ibudget_budget_step_begins(struct ibudget_budget *b)
{
	WRITE_ONCE(b->mid_step, true);
}

/* The thread reports @event, as its plan has said. */
void ibudget_budget_hold(struct ibudget_budget *b, u32 event)
{
	WRITE_ONCE(b->state, IBUDGET_HELD);
	WRITE_ONCE(b->held, true);
	b->offers_syscall = event == IBUDGET_EVENT_SYSCALL;
	/* An instruction that slips past the hold is then reported as an overshoot. */
	b->limit = b->done;
	if (!b->pending_event)
		b->lost = false;
	b->pending_event = 0;
	b->turn_end = 0;
	b->returned = false;
	WRITE_ONCE(b->hold_is_wanted, false);
	b->branches.missed = false;
	if (event == IBUDGET_EVENT_POINT)
		ibudget_points_reported(b->points);
}

void ibudget_budget_wait(struct ibudget_budget *b, bool waiting)
{
	b->waiting = waiting;
}
