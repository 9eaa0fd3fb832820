// SPDX-License-Identifier: GPL-2.0

#include <linux/compat.h>
#include <linux/nospec.h>
#include <linux/sched/task_stack.h>

#include "compat/task.h"
#include "compat/version.h"
#include "tracee/syscall.h"

int ibudget_rules_set(struct ibudget_rules *rules, const struct ibudget_intercept *intercept)
{
	int nr;

	if (!CAN_UNDO_SYSCALLS && memchr_inv(intercept->rules, 0, sizeof(intercept->rules)))
		return -EOPNOTSUPP;
	for (nr = 0; nr < IBUDGET_NR_SYSCALLS; nr++)
		if (max(intercept->rules[nr], intercept->behind[nr]) >=
		    IBUDGET_RULE_IF_IN(IBUDGET_NR_ARGS, 0))
			return -EINVAL;
	WRITE_ONCE(rules->any_behind, memchr_inv(intercept->behind, 0, sizeof(intercept->behind)));
	for (nr = 0; nr < IBUDGET_NR_SYSCALLS; nr++) {
		WRITE_ONCE(rules->in_front[nr], intercept->rules[nr]);
		WRITE_ONCE(rules->behind[nr], intercept->behind[nr]);
	}
	return 0;
}

static void note_call(struct ibudget_syscall *call, struct pt_regs *regs, long nr)
{
	unsigned long values[IBUDGET_NR_ARGS];
	int i;

	call->pc = ibudget_arch_syscall_pc(regs);
	call->own.nr = nr;
	syscall_get_arguments(current, regs, values);
	for (i = 0; i < IBUDGET_NR_ARGS; i++)
		call->own.args[i] = values[i];
}

static u8 rule_for(const struct ibudget_syscall *call, const u8 *rules, unsigned long nr)
{
	if (nr >= IBUDGET_NR_SYSCALLS || in_compat_syscall() ||
	    call->budget->state == IBUDGET_AWAITING_EXEC)
		return IBUDGET_RULE_NEVER;
	return READ_ONCE(rules[array_index_nospec(nr, IBUDGET_NR_SYSCALLS)]);
}

static bool is_in_set(const struct ibudget_syscall *call, unsigned int rule)
{
	u64 arg = call->own.args[array_index_nospec(rule / IBUDGET_NR_SETS, IBUDGET_NR_ARGS)];
	unsigned int bit = arg % IBUDGET_SET_BITS;

	return call->sets.words[rule % IBUDGET_NR_SETS][bit / 64] & BIT_ULL(bit % 64);
}

static bool matches(const struct ibudget_syscall *call, unsigned int rule)
{
	const u64 *args = call->own.args;

	BUILD_BUG_ON(IBUDGET_RULE_IF_IN(0, 0) != IBUDGET_RULE_IF_BIT(IBUDGET_NR_ARGS, 0));
	if (rule >= IBUDGET_RULE_IF_IN(0, 0))
		return is_in_set(call, rule - IBUDGET_RULE_IF_IN(0, 0));
	if (rule < IBUDGET_RULE_IF_ARG(0))
		return rule == IBUDGET_RULE_ALWAYS;
	if (rule < IBUDGET_RULE_IF_BIT(0, 0))
		return args[array_index_nospec(rule - IBUDGET_RULE_IF_ARG(0), IBUDGET_NR_ARGS)];
	rule -= IBUDGET_RULE_IF_BIT(0, 0);
	return args[array_index_nospec(rule / 32, IBUDGET_NR_ARGS)] & BIT(rule % 32);
}

static void look_behind(struct ibudget_syscall *call, struct pt_regs *regs, long nr)
{
	u8 rule = rule_for(call, call->rules->behind, nr);

	if (!rule || !(call->budget->flags & IBUDGET_F_HOLD))
		return;
	if (!call->patched)
		note_call(call, regs, nr);
	call->behind |= matches(call, rule);
}

static void mark_unpatched(struct ibudget_syscall *call)
{
	call->running = false;
	/* From here on another thread may release this one. */
	smp_store_release(&call->patched, false);
}

/* A handler comes first, so the call will be offered again if it is made again. */
void ibudget_syscall_diverted(struct ibudget_syscall *call)
{
	call->pass = false;
	WRITE_ONCE(call->substituted, false);
}

/* The registers are no longer those that were patched, and stay as they are. */
void ibudget_syscall_abandon(struct ibudget_syscall *call)
{
	ibudget_syscall_diverted(call);
	mark_unpatched(call);
}

/* Takes the substitute out of the registers, if the thread is still in front of the call. */
void ibudget_syscall_unpatch(struct ibudget_syscall *call, unsigned long next_pc)
{
	/* On arm64 a first argument can look like the result of a call that is to be restarted. */
	if (!call->patched || call->running || next_pc != call->pc ||
	    ibudget_arch_at_traced_entry(current_pt_regs()))
		return;
	ibudget_arch_set_next_syscall(current_pt_regs(), &call->saved);
	mark_unpatched(call);
}

/* Before a plan, if patched. Returns false if the thread is in the substitute, and must leave it. */
bool ibudget_syscall_settle(struct ibudget_syscall *call)
{
	struct pt_regs *regs = current_pt_regs();

	ibudget_syscall_unpatch(call, ibudget_arch_next_pc(regs));
	if (!call->patched)
		return true;
	if (!(current->flags & PF_EXITING) &&
	    (call->running ||
	     (ibudget_arch_syscall_pc(regs) == call->pc && syscall_get_nr(current, regs) != -1)))
		return false;
	ibudget_syscall_abandon(call);
	return true;
}

/* The last thing before the thread runs. A debugger may have changed what it will do. */
void ibudget_syscall_patch(struct ibudget_syscall *call)
{
	struct pt_regs *regs = current_pt_regs();

	might_sleep();
	if (ibudget_arch_next_pc(regs) != call->pc || !ibudget_arch_may_be_syscall(call->pc))
		return;
	ibudget_arch_get_next_syscall(regs, &call->saved);
	if ((int)call->saved.nr != call->own.nr ||
	    memcmp(call->saved.args, call->own.args, sizeof(call->own.args)))
		return;
	/* Pairs with ibudget_syscall_interrupt(). */
	smp_store_mb(call->patched, true);
	ibudget_arch_set_next_syscall(regs, &call->substitute);
}

/* Returns false if it has been undone. Another thread can change the code at the last moment. */
static bool enter_substitute(struct ibudget_syscall *call, struct pt_regs *regs, long nr)
{
	if (!ibudget_budget_is_live(call->budget) || in_compat_syscall()) {
		ibudget_arch_undo_syscall(regs, nr);
		ibudget_syscall_unpatch(call, call->pc);
		ibudget_syscall_diverted(call);
		return false;
	}
	/* A tracer skips a call by taking its number away. */
	call->running = nr >= 0;
	call->behind = call->flags & IBUDGET_F_BEHIND;
	look_behind(call, regs, call->own.nr);
	/* The timeout came while the thread was not in the call. */
	if (READ_ONCE(call->timed_out))
		ibudget_fake_signal(current);
	return true;
}

static bool is_intercepted(const struct ibudget_syscall *call, long nr)
{
	if (ibudget_budget_postpones(call->budget))
		return nr >= 0 && !in_compat_syscall();
	return matches(call, rule_for(call, call->rules->in_front, nr));
}

/* At sys_enter, once the budget has heard of it. Returns whether the call has been undone. */
bool ibudget_syscall_enter(struct ibudget_syscall *call, struct pt_regs *regs, long nr)
{
	const struct ibudget_budget *b = call->budget;
	bool decided = false;

	call->entered = true;
	if (call->pass || call->substituted) {
		bool same_place = ibudget_arch_syscall_pc(regs) == call->pc;

		if (call->patched && same_place)
			return !enter_substitute(call, regs, nr);
		decided = !call->substituted && same_place && call->own.nr == nr;
		call->behind = decided && (call->flags & IBUDGET_F_BEHIND);
		ibudget_syscall_abandon(call);
	}
	/* A restart may be under another number, which says nothing of what the thread waits for. */
	if (b->restarted)
		return false;
	if (b->takes_turns) {
		note_call(call, regs, nr);
		if (!decided && is_intercepted(call, nr) && ibudget_budget_is_live(b)) {
			ibudget_arch_undo_syscall(regs, nr);
			return true;
		}
	}
	look_behind(call, regs, nr);
	return false;
}

/* Some waits fail at any interruption, and ask for no restart. */
static bool is_cut_short(const struct ibudget_syscall *call, long result)
{
	return ibudget_is_restart_code(result) ||
	       (result == -EINTR && call->running && signal_pending(current));
}

/* Returns whether the call is to be restarted. */
static bool exit_substitute(struct ibudget_syscall *call, struct pt_regs *regs)
{
	long result = syscall_get_return_value(current, regs);

	/* A call that has loaded a whole set of registers has no number any more. */
	if (ibudget_arch_syscall_pc(regs) != call->pc ||
	    (call->running && syscall_get_nr(current, regs) < 0)) {
		ibudget_syscall_abandon(call);
		return false;
	}
	/* A handler ends a wait with a timeout, even under SA_RESTART, unless it must restart. */
	if (is_cut_short(call, result) && READ_ONCE(call->timed_out))
		result = call->timeout_result;
	else if (is_cut_short(call, result) && result != -ERESTARTNOINTR &&
		 !(result == -ERESTARTSYS && (call->flags & IBUDGET_F_RESTART)))
		result = -ERESTARTNOHAND;
	call->pass = false;
	WRITE_ONCE(call->substituted, ibudget_is_restart_code(result));
	ibudget_arch_set_last_syscall(regs, &call->saved);
	syscall_set_return_value(current, regs, 0, result);
	mark_unpatched(call);
	return call->substituted;
}

/* At sys_exit. Fills in what @exit has to say of the call. */
void ibudget_syscall_exit(struct ibudget_syscall *call, struct pt_regs *regs,
			  struct ibudget_sysexit *exit)
{
	if (call->patched)
		exit->substitute_is_cut_short = exit_substitute(call, regs);
	/* A call that seccomp denies is seen only now, with its arguments still in place. */
	if (!call->entered && !READ_ONCE(call->budget->suspended))
		look_behind(call, regs, syscall_get_nr(current, regs));
	exit->hold_behind = call->behind;
	call->entered = false;
	call->behind = false;
}

/* The kernel has refused the call with SIGSYS, whose handler expects the registers of its entry. */
void ibudget_syscall_rolled_back(struct ibudget_syscall *call)
{
	struct pt_regs *regs = current_pt_regs();

	if (!call->patched || call->running || ibudget_arch_syscall_pc(regs) != call->pc)
		return;
	ibudget_arch_set_last_syscall(regs, &call->saved);
	syscall_rollback(current, regs);
	ibudget_syscall_abandon(call);
}

/* Before @child has run. It has a copy of the current thread's registers. */
void ibudget_syscall_forked(const struct ibudget_syscall *call, struct task_struct *child)
{
	if (call->patched)
		ibudget_arch_set_last_syscall(task_pt_regs(child), &call->saved);
}

/* Returns whether the request has answered the call, so that the thread is behind it. */
bool ibudget_syscall_decide(struct ibudget_syscall *call,
			    const struct ibudget_pending_request *request)
{
	struct pt_regs *regs = current_pt_regs();

	/* The substitute has ended with EINTR, and another thread may have taken the signal. */
	if (call->substituted && ibudget_arch_next_pc(regs) != call->pc)
		ibudget_syscall_diverted(call);
	call->sets = request->sets;
	if (request->call == IBUDGET_CALL_ASK || instruction_pointer(regs) != call->pc)
		return false;
	if (request->call == IBUDGET_CALL_RETURN) {
		ibudget_arch_return_from_syscall(regs, request->result);
		return true;
	}
	call->pass = true;
	call->flags = request->flags;
	call->substitute = request->substitute;
	call->timeout_result = request->result;
	WRITE_ONCE(call->timed_out, false);
	WRITE_ONCE(call->substituted, request->call == IBUDGET_CALL_SUBSTITUTE);
	return false;
}

void ibudget_syscall_note_outside(struct ibudget_syscall *call)
{
	struct pt_regs *regs = current_pt_regs();

	call->seen_outside = READ_ONCE(current->ptrace);
	call->lookalike_pc = ibudget_arch_at_traced_entry(regs) ? ibudget_arch_next_pc(regs) : 0;
}

/* The tracer may give it any registers. Unless it is on its way into a call, a plan comes next. */
void ibudget_syscall_note_stop(struct ibudget_syscall *call)
{
	call->seen_outside = ibudget_syscall_is_new_entry(call);
}

/* If not, it may still be one, from the same place as a last call that has left such registers. */
bool ibudget_syscall_is_new_entry(const struct ibudget_syscall *call)
{
	struct pt_regs *regs = current_pt_regs();

	return call->seen_outside && ibudget_arch_at_traced_entry(regs) &&
	       ibudget_arch_next_pc(regs) != call->lookalike_pc;
}

/* End a substitute's wait. One that runs task work needs a pending signal. Does not sleep. */
void ibudget_syscall_interrupt(struct ibudget_syscall *call, struct task_struct *task)
{
	/* A thread that is not patched yet sees the caller's news at sys_enter. */
	smp_mb();
	if (READ_ONCE(call->patched))
		ibudget_fake_signal(task);
}

int ibudget_syscall_time_out(struct ibudget_syscall *call, struct task_struct *task)
{
	if (!READ_ONCE(call->substituted))
		return -EALREADY;
	WRITE_ONCE(call->timed_out, true);
	ibudget_syscall_interrupt(call, task);
	return 0;
}

int ibudget_syscall_fault(struct ibudget_syscall *call, struct task_struct *task)
{
	struct pt_regs *regs;

	if (!call->budget->held || !READ_ONCE(call->substituted))
		return -EALREADY;
	/* Only in its hold does it need its lock to go on, and so keep its stack and registers. */
	if (!call->budget->waiting)
		return -EAGAIN;
	regs = task_pt_regs(task);
	if (ibudget_arch_syscall_pc(regs) != call->pc || syscall_get_error(task, regs) != -EINTR)
		return -EALREADY;
	syscall_set_return_value(task, regs, -EFAULT, 0);
	return 0;
}
