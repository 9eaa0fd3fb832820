// SPDX-License-Identifier: GPL-2.0

#include <linux/compat.h>
#include <linux/nospec.h>
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>

#include "thread.h"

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

static u8 rule_for(const struct ibudget_thread *t, const u8 *rules, unsigned long nr)
{
	if (nr >= IBUDGET_NR_SYSCALLS || in_compat_syscall() ||
	    t->machine.state == IBUDGET_AWAITING_EXEC)
		return IBUDGET_RULE_NEVER;
	return READ_ONCE(rules[array_index_nospec(nr, IBUDGET_NR_SYSCALLS)]);
}

static bool matches(unsigned int rule, const u64 args[IBUDGET_NR_ARGS])
{
	if (rule < IBUDGET_RULE_IF_ARG(0))
		return rule == IBUDGET_RULE_ALWAYS;
	if (rule < IBUDGET_RULE_IF_BIT(0, 0))
		return args[array_index_nospec(rule - IBUDGET_RULE_IF_ARG(0), IBUDGET_NR_ARGS)];
	rule -= IBUDGET_RULE_IF_BIT(0, 0);
	return args[array_index_nospec(rule / 32, IBUDGET_NR_ARGS)] & BIT(rule % 32);
}

static void look_behind(struct ibudget_thread *t, struct pt_regs *regs, long nr)
{
	struct ibudget_syscall *call = &t->syscall;
	u8 rule = t->flags & IBUDGET_F_HOLD ? rule_for(t, t->session->behind, nr) : 0;

	if (rule && !call->patched)
		note_call(call, regs, nr);
	call->behind = matches(rule, call->own.args);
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
	if (!call->patched || call->running || next_pc != call->pc)
		return;
	ibudget_arch_set_next_syscall(current_pt_regs(), &call->saved);
	mark_unpatched(call);
}

/* Before a plan. Returns false if the thread is inside a substitute, and must first leave that. */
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

static bool may_substitute(struct ibudget_thread *t)
{
	return !t->denied && !ibudget_thread_ended(t) && ibudget_memory_is_granted(t);
}

/* Sleeps. The last thing before the thread runs. A debugger may have changed what it will do. */
void ibudget_syscall_patch(struct ibudget_thread *t)
{
	struct ibudget_syscall *call = &t->syscall;
	struct pt_regs *regs = current_pt_regs();

	if (!call->substituted || call->patched || !may_substitute(t) ||
	    ibudget_arch_next_pc(regs) != call->pc || !ibudget_arch_may_be_syscall(call->pc))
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
static bool enter_substitute(struct ibudget_thread *t, struct pt_regs *regs, long nr)
{
	struct ibudget_syscall *call = &t->syscall;

	if (!may_substitute(t) || in_compat_syscall()) {
		ibudget_arch_undo_syscall(regs, nr);
		ibudget_syscall_unpatch(call, call->pc);
		ibudget_syscall_diverted(call);
		return false;
	}
	/* A tracer skips a call by taking its number away. */
	call->running = nr >= 0;
	look_behind(t, regs, call->own.nr);
	/* The timeout came while the thread was not in the call. */
	if (READ_ONCE(call->timed_out))
		set_thread_flag(TIF_NOTIFY_SIGNAL);
	return true;
}

/* At sys_enter, once the machine has heard of it. Returns whether the call has been undone. */
bool ibudget_syscall_enter(struct ibudget_thread *t, struct pt_regs *regs, long nr)
{
	struct ibudget_syscall *call = &t->syscall;
	bool decided = false;

	call->entered = true;
	if (t->turn.enabled) {
		bool same_place = ibudget_arch_syscall_pc(regs) == call->pc;

		if (call->patched && same_place)
			return !enter_substitute(t, regs, nr);
		decided = call->pass && !call->substituted && same_place && call->own.nr == nr;
		ibudget_syscall_abandon(call);
	}
	/* A restart may be under another number, which says nothing of what the thread waits for. */
	if (t->machine.restarted)
		return false;
	if (t->turn.enabled) {
		note_call(call, regs, nr);
		if (!decided && matches(rule_for(t, t->session->rules, nr), call->own.args) &&
		    !t->denied && !ibudget_thread_ended(t)) {
			ibudget_arch_undo_syscall(regs, nr);
			return true;
		}
	}
	look_behind(t, regs, nr);
	return false;
}

/* Some waits fail at any interruption, and ask for no restart. */
static bool is_cut_short(const struct ibudget_syscall *call, long result)
{
	return ibudget_is_restart_code(result) ||
	       (result == -EINTR && call->running && signal_pending(current));
}

static void exit_substitute(struct ibudget_thread *t, struct pt_regs *regs)
{
	struct ibudget_syscall *call = &t->syscall;
	long result = syscall_get_return_value(current, regs);

	/* A call that has loaded a whole set of registers has no number any more. */
	if (ibudget_arch_syscall_pc(regs) != call->pc ||
	    (call->running && syscall_get_nr(current, regs) < 0)) {
		ibudget_syscall_abandon(call);
		return;
	}
	/* A handler ends a wait with a timeout, even under SA_RESTART; but not for a PI lock. */
	if (is_cut_short(call, result) && READ_ONCE(call->timed_out))
		result = call->timeout_result;
	else if (is_cut_short(call, result) && result != -ERESTARTNOINTR)
		result = -ERESTARTNOHAND;
	call->pass = false;
	if (!ibudget_is_restart_code(result)) {
		WRITE_ONCE(call->substituted, false);
	} else if (!t->machine.turn_end) {
		/* It never blocked. The owner must still write what remains before a handler runs. */
		WRITE_ONCE(t->turn.waker, 0);
		t->machine.turn_end = IBUDGET_EVENT_WOKEN;
	}
	ibudget_arch_set_last_syscall(regs, &call->saved);
	syscall_set_return_value(current, regs, 0, result);
	mark_unpatched(call);
}

/* At sys_exit, before the machine hears of it. */
void ibudget_syscall_exit(struct ibudget_thread *t, struct pt_regs *regs)
{
	struct ibudget_syscall *call = &t->syscall;

	if (call->patched)
		exit_substitute(t, regs);
	if (!READ_ONCE(t->suspended)) {
		/* A call that seccomp denies is seen only now, with its arguments still in place. */
		if (!call->entered)
			look_behind(t, regs, syscall_get_nr(current, regs));
		t->machine.returned |= call->behind;
	}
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
	if (call->patched && !(child->flags & PF_KTHREAD))
		ibudget_arch_set_last_syscall(task_pt_regs(child), &call->saved);
}

int ibudget_syscall_check(struct ibudget_thread *t, enum ibudget_call call)
{
	if (call == IBUDGET_CALL_ASK)
		return 0;
	if (!t->held || !t->syscall.offered)
		return -EINVAL;
	return call == IBUDGET_CALL_SUBSTITUTE ? ibudget_memory_check(t) : 0;
}

/* In the thread, as it takes an order. */
void ibudget_syscall_decide(struct ibudget_thread *t, const struct ibudget_order *order)
{
	struct ibudget_syscall *call = &t->syscall;
	struct pt_regs *regs = current_pt_regs();

	if (order->call == IBUDGET_CALL_ASK || instruction_pointer(regs) != call->pc)
		return;
	call->offered = false;
	if (order->call == IBUDGET_CALL_RETURN) {
		ibudget_arch_return_from_syscall(regs, order->result);
		ibudget_machine_skip_syscall(&t->machine);
		return;
	}
	call->pass = true;
	call->substitute = order->substitute;
	call->timeout_result = order->result;
	WRITE_ONCE(call->timed_out, false);
	WRITE_ONCE(call->substituted, order->call == IBUDGET_CALL_SUBSTITUTE);
}

/* End a substitute as a signal would, but with none to deliver. Does not sleep. */
void ibudget_syscall_interrupt(struct ibudget_thread *t)
{
	/* A thread that is not patched yet sees the caller's news at sys_enter. */
	smp_mb();
	if (!READ_ONCE(t->syscall.patched))
		return;
	set_tsk_thread_flag(t->task, TIF_NOTIFY_SIGNAL);
	/* Pairs with set_current_state(). A sleep that no signal ends is left alone. */
	smp_mb__after_atomic();
	if (READ_ONCE(t->task->__state) & TASK_INTERRUPTIBLE)
		wake_up_process(t->task);
}

int ibudget_syscall_time_out(struct ibudget_thread *t)
{
	if (!READ_ONCE(t->syscall.substituted))
		return -EALREADY;
	WRITE_ONCE(t->syscall.timed_out, true);
	ibudget_syscall_interrupt(t);
	return 0;
}

int ibudget_syscall_fault(struct ibudget_thread *t)
{
	struct pt_regs *regs;

	if (!t->held || !READ_ONCE(t->syscall.substituted))
		return -EALREADY;
	/* Only in its hold does it need our lock to go on, and so keep its stack and registers. */
	if (!t->waiting)
		return -EAGAIN;
	regs = task_pt_regs(t->task);
	if (ibudget_arch_syscall_pc(regs) != t->syscall.pc ||
	    syscall_get_error(t->task, regs) != -EINTR)
		return -EALREADY;
	syscall_set_return_value(t->task, regs, -EFAULT, 0);
	return 0;
}
