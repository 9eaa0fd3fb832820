// SPDX-License-Identifier: GPL-2.0
/*
 * The tracepoints that follow a thread through the kernel. A probe runs in the thread that it is
 * about, but for signals and wake-ups. None may sleep.
 */

#include <linux/sched/task_stack.h>
#include <trace/events/rseq.h>
#include <trace/events/sched.h>
#include <trace/events/signal.h>
#include <trace/events/syscalls.h>
#ifdef CONFIG_X86_VSYSCALL_EMULATION
#include <asm/vsyscall.h>
#endif

#include "base/unload.h"
#include "compat/task.h"
#include "compat/version.h"
#include "entry/entry.h"
#include "thread/event.h"
#include "thread/request.h"
#include "thread/run.h"
#include "thread/step.h"
#include "thread/watch.h"

/* What a suspended thread does is no part of its run. */
static __maybe_unused struct ibudget_thread *find_current(void)
{
	struct ibudget_thread *t = ibudget_thread_find(current);

	return t && !READ_ONCE(t->budget.suspended) ? t : NULL;
}

/* The thread of @task, which may be NULL, if it takes turns with @t. */
static struct ibudget_thread *peer_of(struct ibudget_thread *t, const struct task_struct *task)
{
	struct ibudget_thread *peer = task ? ibudget_thread_find(task) : NULL;

	return peer && peer->session == t->session && peer->budget.takes_turns ? peer : NULL;
}

/* At each way out of the program: by the time of its exit, the kernel has forgotten these. */
static void leave_program(struct ibudget_thread *t)
{
	ibudget_thread_end_step(t);
	ibudget_thread_check_rights(t);
	if (ibudget_has_hit_uprobe(current) && t->budget.state == IBUDGET_COUNTING &&
	    !t->budget.inexact && !t->budget.branches.inexact)
		ibudget_budget_lose(&t->budget);
}

/* A handler or a debugger must find the registers as the program has them, and may change them. */
static void restore_registers(struct ibudget_thread *t)
{
	ibudget_thread_end_step(t);
	ibudget_watch_end_pass(t);
	ibudget_syscall_unpatch(&t->syscall, ibudget_arch_next_pc(current_pt_regs()));
}

static void on_sys_enter(void *data, struct pt_regs *regs, long nr)
{
	struct ibudget_thread *t;

	if (ibudget_thread_is_absent(current))
		return;
	rcu_read_lock();
	t = ibudget_thread_find(current);
	if (t && (!READ_ONCE(t->budget.suspended) || t->syscall.patched)) {
		leave_program(t);
		ibudget_clocks_each(&t->clocks, ibudget_counter_leave);
		ibudget_budget_syscall_enter(&t->budget);
		if (ibudget_syscall_matters(&t->syscall) &&
		    ibudget_syscall_enter(&t->syscall, regs, nr))
			ibudget_budget_syscall_undone(&t->budget);
		else
			ibudget_signal_let_in(&t->masks);
		ibudget_thread_commit(t);
	} else if (t) {
		/* It may have been suspended at a stop on its way here, with no plan since. */
		ibudget_signal_let_in(&t->masks);
	}
	rcu_read_unlock();
}

static void leave_syscall(struct ibudget_thread *t, struct ibudget_sysexit *exit)
{
	ibudget_thread_end_step(t);
	ibudget_thread_check_rights(t);
	exit->counter_is_upset = !ibudget_clocks_both(&t->clocks, ibudget_counter_syscall_exit);
	exit->is_32bit = ibudget_arch_task_is_32bit(current);
	exit->has_signal = task_sigpending(current);
	if (ibudget_budget_syscall_exit(&t->budget, exit))
		ibudget_kick(&t->kick);
}

static void on_sys_exit(void *data, struct pt_regs *regs, long result)
{
	struct ibudget_thread *t;

	if (ibudget_thread_is_absent(current))
		return;
	rcu_read_lock();
	t = ibudget_thread_find(current);
	if (t) {
		struct ibudget_sysexit exit = {};

		if (ibudget_syscall_matters(&t->syscall))
			ibudget_syscall_exit(&t->syscall, regs, &exit);
		/* A call that has loaded all registers has no number, and any value for a result. */
		if (ibudget_is_restart_code(syscall_get_error(current, regs)) &&
		    syscall_get_nr(current, regs) >= 0) {
			exit.restart_code = syscall_get_error(current, regs);
			exit.restart_pc = ibudget_arch_syscall_pc(regs);
		}
		if (!READ_ONCE(t->budget.suspended) || t->budget.in_syscall)
			leave_syscall(t, &exit);
		ibudget_syscall_note_outside(&t->syscall);
		if (ibudget_arch_debugger_is_stepping())
			ibudget_signal_before_forced_trap(&t->masks);
	}
	rcu_read_unlock();
}

static bool has_code(const struct kernel_siginfo *info, int code)
{
	return info > SEND_SIG_PRIV && info->si_code == code;
}

/* The instruction that raised a signal may be the budget's last: look before it is delivered. */
static void raise_own_signal(struct ibudget_thread *t, int sig, const struct kernel_siginfo *info)
{
	if (sig == SIGSYS)
		ibudget_syscall_rolled_back(&t->syscall);
	if (READ_ONCE(t->budget.suspended))
		return;
	ibudget_counter_exception(&t->clocks.instructions);
	if (sig == SIGTRAP)
		ibudget_budget_trap_raised(&t->budget);
	/* A call that is dispatched to user space passes neither system call tracepoint. */
	if (sig == SIGSYS && has_code(info, SYS_USER_DISPATCH))
		leave_syscall(t, &(struct ibudget_sysexit){});
	ibudget_kick(&t->kick);
}

/* Ctrl-Z on a terminal whose session the program has made. Under RCU. */
static bool is_own_job_control(struct ibudget_thread *t, int sig, const struct kernel_siginfo *info)
{
	return sig == SIGTSTP && info == SEND_SIG_PRIV &&
	       peer_of(t, pid_task(task_session(t->task), PIDTYPE_PID));
}

static void report_signal(struct ibudget_thread *t, int sig, const struct kernel_siginfo *info,
			  bool to_thread)
{
	struct ibudget_thread *sender = in_task() ? peer_of(t, current) : NULL;
	struct ibudget_queue *queue = &t->session->queue;
	bool has_info = info > SEND_SIG_PRIV;
	struct ibudget_sent_signal signal = {
		.thread = t->number,
		.sender = sender ? sender->number : 0,
		.code = has_info	      ? info->si_code :
			info == SEND_SIG_PRIV ? SI_KERNEL :
						SI_USER,
		.number = sig,
		.to_thread = to_thread,
		.value = has_code(info, SI_QUEUE) ? (unsigned long)info->si_ptr : 0,
	};

	/* A debugger's stops and traps, and a shell's, change nothing for a scheduler. */
	if (!sender && (sig_kernel_stop(sig) || sig == SIGCONT || sig == SIGTRAP) &&
	    !is_own_job_control(t, sig, info))
		return;
	if (!sender)
		WRITE_ONCE(queue->outside_signal, sig);
	/* The flags of a request that is on its way come soon enough. */
	if (!(data_race(t->budget.flags) & IBUDGET_F_SIGNALS) || sender == t ||
	    !ibudget_budget_is_live(&t->budget))
		return;
	ibudget_queue_post_signal(queue, &signal);
	if (sender)
		ibudget_budget_woke(&sender->budget);
	else
		ibudget_thread_kick_busy(t->session);
}

static void on_signal_generate(void *data, int sig, struct kernel_siginfo *info,
			       struct task_struct *task, int group, int result)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = ibudget_thread_find(task);
	if (t && t->budget.takes_turns && result == TRACE_SIGNAL_DELIVERED)
		report_signal(t, sig, info, !group);
	if (t && task == current && in_task())
		raise_own_signal(t, sig, info);
	rcu_read_unlock();
}

static void on_signal_deliver(void *data, int sig, struct kernel_siginfo *info,
			      struct k_sigaction *action)
{
	__sighandler_t handler = READ_ONCE(action->sa.sa_handler);
	bool has_handler = handler != SIG_DFL && handler != SIG_IGN;
	struct ibudget_thread *t;

	rcu_read_lock();
	t = ibudget_thread_find(current);
	/* Also if it has been suspended at this signal's stop: the frame would keep the mask. */
	if (t && has_handler)
		ibudget_signal_let_in_locked(&t->masks);
	if (t && !READ_ONCE(t->budget.suspended)) {
		restore_registers(t);
		leave_program(t);
		ibudget_clocks_each(&t->clocks, ibudget_counter_check);
		ibudget_budget_signal(&t->budget, instruction_pointer(current_pt_regs()),
				      sig == SIGTRAP && has_code(info, IBUDGET_BREAKPOINT_SI_CODE),
				      has_handler);
		if (has_handler)
			ibudget_syscall_diverted(&t->syscall);
		ibudget_kick(&t->kick);
	}
	rcu_read_unlock();
}

static enum ibudget_sleep sleep_of(struct ibudget_thread *t, unsigned int state)
{
	if ((t->budget.flags & IBUDGET_F_HALTS) &&
	    (state & __TASK_TRACED ? !!peer_of(t, ptrace_parent(current)) : state & __TASK_STOPPED))
		return IBUDGET_SLEEP_HALTED;
	if (state & (__TASK_STOPPED | __TASK_TRACED))
		return state & __TASK_TRACED ? IBUDGET_SLEEP_TRACED : IBUDGET_SLEEP_STOPPED;
	if ((t->budget.flags & IBUDGET_F_REST_ASLEEP) && (state & TASK_NORMAL) && !t->is_planning &&
	    !(current->flags & PF_EXITING))
		return IBUDGET_SLEEP_ANY;
	if (state & TASK_INTERRUPTIBLE)
		return IBUDGET_SLEEP_INTERRUPTIBLE;
	return ibudget_is_vfork_wait(state) ? IBUDGET_SLEEP_VFORK : IBUDGET_SLEEP_BRIEF;
}

static u32 flags_of(enum ibudget_sleep sleep)
{
	if (sleep == IBUDGET_SLEEP_HALTED)
		return IBUDGET_E_HALTED;
	return sleep == IBUDGET_SLEEP_TRACED ? IBUDGET_E_STOPPED : 0;
}

/* A thread that takes turns gives up its CPU, and has not been preempted. */
static void come_to_rest(struct ibudget_thread *t, unsigned int state)
{
	enum ibudget_sleep sleep = sleep_of(t, state);
	bool is_blocked;

	if (state & TASK_DEAD) {
		WRITE_ONCE(t->dying, false);
		ibudget_thread_change_turn(t, IBUDGET_TURN_OVER);
		return;
	}
	/* With a signal pending, or a waker on its way, the thread does not go to sleep after all. */
	if (READ_ONCE(current->__state) != state)
		return;
	/* The event has registers, and no sys_enter has checked the right to them. */
	if (!t->budget.in_syscall && (sleep == IBUDGET_SLEEP_HALTED || sleep == IBUDGET_SLEEP_ANY))
		ibudget_thread_check_rights(t);
	is_blocked = ibudget_budget_blocks(&t->budget, sleep);
	if (is_blocked) {
		ibudget_company_set_still(&t->step.member, t->budget.still);
		ibudget_event_report_block(t, flags_of(sleep));
		/* No sys_exit may follow. */
		if (!t->budget.in_syscall)
			ibudget_kick(&t->kick);
	} else if (sleep == IBUDGET_SLEEP_HALTED) {
		WRITE_ONCE(t->session->queue.has_halt, true);
	}
	ibudget_turn_sleeps(&t->turn, &t->session->queue, is_blocked, &t->budget, sleep);
}

static void on_sched_switch(void *data, bool preempt, struct task_struct *prev,
			    struct task_struct *next, unsigned int state)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = ibudget_thread_find(prev);
	if (t) {
		bool stopped = state & (__TASK_STOPPED | __TASK_TRACED);
		bool counting = ibudget_clocks_are_running(&t->clocks);

		if (stopped) {
			restore_registers(t);
			ibudget_syscall_note_stop(&t->syscall);
		}
		ibudget_event_note_cpu(t);
		if (counting)
			ibudget_clocks_each(&t->clocks, ibudget_counter_switch_out);
		if (stopped || ibudget_budget_is_out_of_hold(&t->budget))
			ibudget_kick(&t->kick);
		else if (counting)
			ibudget_kick_for(&t->kick, IBUDGET_KICK_TO_CHECK);
		if (t->budget.takes_turns && !preempt)
			come_to_rest(t, state);
	}
	rcu_read_unlock();
}

static void on_sched_waking(void *data, struct task_struct *task)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = ibudget_thread_find(task);
	if (t && t->budget.takes_turns) {
		/* What a call sends to a loopback address arrives in a softirq on top of it. */
		struct ibudget_thread *waker =
			in_hardirq() || in_nmi() ? NULL : peer_of(t, current);

		if (waker && !in_task() && !waker->budget.in_syscall)
			waker = NULL;

		if (ibudget_turn_waking(&t->turn, &t->session->queue, waker ? waker->number : 0) &&
		    waker)
			ibudget_budget_woke(&waker->budget);
	}
	rcu_read_unlock();
}

static void on_sched_wakeup(void *data, struct task_struct *task)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = ibudget_thread_find(task);
	if (t)
		ibudget_thread_change_turn(t, IBUDGET_TURN_WOKEN);
	rcu_read_unlock();
}

/* Before @task has run. On success it has taken over a use of the probes. */
static int adopt(struct ibudget_thread *creator, struct task_struct *task)
{
	struct ibudget_thread *t =
		ibudget_thread_create(creator->session, task, ibudget_run, GFP_ATOMIC);
	int error;

	if (IS_ERR(t))
		return PTR_ERR(t);
	t->creator = creator->number;
	ibudget_budget_inherit(&t->budget, &creator->budget);
	ibudget_memory_inherit_parting(&t->memory, &creator->memory);
	if (ibudget_memory_is_vouched(&creator->memory))
		ibudget_memory_vouch(&t->memory, task->self_exec_id,
				     READ_ONCE(creator->memory.granted));
	error = ibudget_thread_publish(t);
	if (error) {
		queue_rcu_work(ibudget_workqueue, &t->free_rcu);
		return error;
	}
	ibudget_budget_forked(&creator->budget);
	ibudget_kick(&t->kick);
	return 0;
}

/* Returns whether the session has @task now. */
static bool follow(struct ibudget_thread *creator, struct task_struct *task)
{
	struct ibudget_queue *queue = &creator->session->queue;
	const struct ibudget_thread *other;
	struct ibudget_event missed;
	int error;

	/* This fails only if every thread, the creator too, has just been released. */
	if (!ibudget_probeset_get_again(&ibudget_thread_probes))
		return false;
	error = adopt(creator, task);
	if (!error)
		return true;
	ibudget_probeset_put(&ibudget_thread_probes);
	/* The owner may have seen it in /proc, and attached to it first. */
	other = ibudget_thread_find(task);
	if (other && other->session == creator->session)
		return true;
	ibudget_event_describe(creator, IBUDGET_EVENT_MISSED, &missed);
	missed.detail = -error;
	ibudget_queue_post(queue, &queue->missed, &missed, true);
	return false;
}

/* A child that is not followed gets a thread that has ended already, and so only tidies up. */
static void see_off(struct ibudget_thread *creator, struct task_struct *task)
{
	struct ibudget_thread *t;

	if (!ibudget_probeset_get_again(&ibudget_thread_probes))
		return;
	t = ibudget_thread_create(creator->session, task, ibudget_run, GFP_ATOMIC);
	if (IS_ERR(t)) {
		ibudget_probeset_put(&ibudget_thread_probes);
		return;
	}
	ibudget_memory_inherit_parting(&t->memory, &creator->memory);
	ibudget_budget_mark_ended(&t->budget);
	__module_get(THIS_MODULE);
	ibudget_kick(&t->kick);
}

static void on_sched_process_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = ibudget_thread_find(current);
	if (t && !(child->flags & PF_KTHREAD)) {
		ibudget_syscall_forked(&t->syscall, child);
		if (!(ibudget_budget_follows_children(&t->budget) && follow(t, child)) &&
		    ibudget_thread_is_untidy(t) && !(child->flags & PF_IO_WORKER))
			see_off(t, child);
	}
	rcu_read_unlock();
}

static void on_sched_process_exec(void *data, struct task_struct *task, pid_t old_pid,
				  struct linux_binprm *bprm)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = ibudget_thread_find(task);
	if (t) {
		if (!ibudget_may_follow_exec(&t->session->owner, bprm)) {
			ibudget_budget_deny(&t->budget);
			/* A tracer may stop it before sys_exit, and be waiting for its turn. */
			ibudget_kick(&t->kick);
		}
		ibudget_memory_exec(&t->memory, bprm);
		/* The new program may be privileged, and must get none of the old registers. */
		ibudget_syscall_abandon(&t->syscall);
		ibudget_budget_exec(&t->budget);
	}
	rcu_read_unlock();
}

static void on_sched_process_exit(void *data, SCHED_PROCESS_EXIT_ARGS)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = ibudget_thread_find(task);
	if (t)
		ibudget_kick_for(&t->kick, IBUDGET_KICK_AT_EXIT);
	rcu_read_unlock();
	if (!atomic_read(&task->signal->live))
		ibudget_request_close_for_dead(task_tgid(task));
}

#ifdef CONFIG_RSEQ
static void on_rseq_ip_fixup(void *data, unsigned long pc, unsigned long start,
			     unsigned long length, unsigned long handler)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = find_current();
	if (t)
		ibudget_thread_abort(t, pc, handler);
	rcu_read_unlock();
}
#endif

#ifdef CONFIG_X86_VSYSCALL_EMULATION
/* The kernel returns from such a call with the resume flag set, which would hide a stop point. */
static void on_page_fault_user(void *data, unsigned long address, struct pt_regs *regs,
			       unsigned long error_code)
{
	struct ibudget_thread *t;

	if ((address & PAGE_MASK) != VSYSCALL_ADDR)
		return;
	rcu_read_lock();
	t = find_current();
	if (t && ibudget_budget_watches(&t->budget))
		ibudget_kick(&t->kick);
	rcu_read_unlock();
}
#endif

#define PROBE(event) IBUDGET_PROBE(event, on_##event)

static struct ibudget_probe probes[] = {
	PROBE(sys_enter),
	PROBE(sys_exit),
	PROBE(signal_generate),
	PROBE(signal_deliver),
	PROBE(sched_switch),
	PROBE(sched_waking),
	PROBE(sched_wakeup),
	PROBE(sched_process_fork),
	PROBE(sched_process_exec),
	PROBE(sched_process_exit),
#ifdef CONFIG_RSEQ
	PROBE(rseq_ip_fixup),
#endif
#ifdef CONFIG_X86_VSYSCALL_EMULATION
	PROBE(page_fault_user),
#endif
	{},
};

int __init ibudget_tracepoints_init(void)
{
	struct ibudget_probe *probe;

	ibudget_probeset_init(&ibudget_thread_probes, probes);
	ibudget_thread_probes.attach_more = ibudget_traps_attach;
	ibudget_thread_probes.detach_more = ibudget_traps_detach;
	for (probe = probes; probe->name; probe++) {
		if (!probe->tracepoint) {
			pr_err("no %s tracepoint: the kernel needs CONFIG_FTRACE_SYSCALLS\n",
			       probe->name);
			return -ENODEV;
		}
	}
	return 0;
}
