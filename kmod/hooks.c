// SPDX-License-Identifier: GPL-2.0
/* A probe runs in the thread that it is about, but for signals and wake-ups. None may sleep. */

#include <linux/sched/task_stack.h>
#include <linux/tracepoint.h>
#include <asm/syscall.h>
#include <trace/events/rseq.h>
#include <trace/events/sched.h>
#include <trace/events/signal.h>
#include <trace/events/syscalls.h>
#ifdef CONFIG_X86_VSYSCALL_EMULATION
#include <asm/vsyscall.h>
#endif

#include "compat.h"
#include "hooks.h"
#include "main.h"
#include "run.h"

/* Patching the kernel's text is slow, so the hooks wait this long for the next budget. */
#define LINGER (HZ / 20)

/* What a suspended thread does is no part of its run. */
static struct ibudget_thread *find_current(void)
{
	struct ibudget_thread *t = ibudget_thread_find(current);

	return t && !READ_ONCE(t->suspended) ? t : NULL;
}

/* At each way out of the program: by the time of its exit, the kernel has forgotten. */
static void look_for_uprobe(struct ibudget_thread *t)
{
	if (t->machine.state == IBUDGET_COUNTING && !t->machine.inexact &&
	    ibudget_arch_has_hit_uprobe(current))
		ibudget_machine_lose(&t->machine);
}

static void on_sys_enter(void *data, struct pt_regs *regs, long nr)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = ibudget_thread_find(current);
	if (t && (!READ_ONCE(t->suspended) || t->syscall.patched)) {
		ibudget_run_end_step(t, true);
		look_for_uprobe(t);
		ibudget_counter_syscall_enter(&t->counter);
		ibudget_machine_syscall_enter(&t->machine);
		t->denied |= !ibudget_may_control_current(&t->session->owner);
		if (ibudget_syscall_enter(t, regs, nr))
			ibudget_machine_undo_syscall(&t->machine);
		ibudget_log_commit(t);
	}
	rcu_read_unlock();
}

static void leave_syscall(struct ibudget_thread *t, bool restart)
{
	struct ibudget_machine *m = &t->machine;

	ibudget_run_end_step(t, true);
	ibudget_machine_syscall_exit(m, restart);
	if (restart) {
		t->restart_pc = ibudget_arch_syscall_pc(current_pt_regs());
		t->restart_code = syscall_get_error(current, current_pt_regs());
	}
	t->denied |= !ibudget_may_control_current(&t->session->owner);
	if (!ibudget_counter_syscall_exit(&t->counter) || t->revisit || t->denied || t->points ||
	    m->turn_end || m->returned || m->lost || m->state == IBUDGET_STEPPING ||
	    m->state == IBUDGET_HELD || ibudget_arch_task_is_32bit(current))
		ibudget_thread_call(t);
	/* A late overflow may be on its way, and a stop comes before a signal is delivered. */
	else if (m->state == IBUDGET_COUNTING && task_sigpending(current))
		ibudget_thread_call(t);
}

static void on_sys_exit(void *data, struct pt_regs *regs, long result)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = ibudget_thread_find(current);
	if (t)
		ibudget_syscall_exit(t, regs);
	/* sigreturn has no number by now, and returns whatever was in the register. */
	if (t && (!READ_ONCE(t->suspended) || t->machine.in_syscall))
		leave_syscall(t, syscall_get_nr(current, regs) >= 0 &&
					 ibudget_is_restart_code(syscall_get_error(current, regs)));
	if (t && ibudget_arch_debugger_is_stepping())
		ibudget_signal_before_forced_trap(&t->masks);
	rcu_read_unlock();
}

/*
 * The thread has run a breakpoint instruction. Under a tracer that is taken for the tracer's own,
 * and counts only if its signal reaches the program.
 */
void ibudget_hooks_breakpoint(struct ibudget_thread *t)
{
	bool traced = current->ptrace;

	if (READ_ONCE(t->suspended))
		return;
	ibudget_run_end_step(t, !traced);
	ibudget_machine_software_interrupt(&t->machine);
	if (traced) {
		ibudget_machine_refund(&t->machine);
		t->breakpoint_pc = instruction_pointer(current_pt_regs());
	}
	t->breakpoint_unclaimed = true;
	ibudget_thread_call(t);
}

static bool has_code(const struct kernel_siginfo *info, int code)
{
	return info > SEND_SIG_PRIV && info->si_code == code;
}

/* The instruction that raised a signal may be the budget's last: look before it is delivered. */
static void on_signal_generate(void *data, int sig, struct kernel_siginfo *info,
			       struct task_struct *task, int group, int result)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = ibudget_thread_find(task);
	if (t && t->turn.enabled && result == TRACE_SIGNAL_DELIVERED)
		ibudget_turn_signalled(t, sig);
	if (t && task == current && in_task() && sig == SIGSYS)
		ibudget_syscall_rolled_back(&t->syscall);
	if (t && task == current && in_task() && !READ_ONCE(t->suspended)) {
		ibudget_counter_exception(&t->counter);
		if (sig == SIGTRAP)
			t->breakpoint_unclaimed = false;
		/* A call that is dispatched to user space passes neither system call tracepoint. */
		if (sig == SIGSYS && has_code(info, SYS_USER_DISPATCH))
			leave_syscall(t, false);
		ibudget_thread_call(t);
	}
	rcu_read_unlock();
}

static void on_signal_deliver(void *data, int sig, struct kernel_siginfo *info,
			      struct k_sigaction *action)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = find_current();
	if (t) {
		ibudget_run_end_step(t, true);
		look_for_uprobe(t);
		ibudget_syscall_unpatch(&t->syscall, ibudget_arch_next_pc(current_pt_regs()));
		ibudget_counter_check(&t->counter);
		/* A thread that this kills has lost its mm, and that answer, when it next looks. */
		t->denied |= !ibudget_may_control_current(&t->session->owner);
		if (sig == SIGTRAP && has_code(info, IBUDGET_BREAKPOINT_SI_CODE) &&
		    t->breakpoint_pc == instruction_pointer(current_pt_regs())) {
			t->breakpoint_pc = 0;
			ibudget_machine_stepped(&t->machine, IBUDGET_RETIRED);
		}
		if (action->sa.sa_handler != SIG_DFL && action->sa.sa_handler != SIG_IGN) {
			ibudget_machine_diverted(&t->machine);
			ibudget_syscall_diverted(&t->syscall);
			t->signal_pc = instruction_pointer(current_pt_regs());
		}
		ibudget_thread_call(t);
	}
	rcu_read_unlock();
}

static void on_sched_switch(void *data, bool preempt, struct task_struct *prev,
			    struct task_struct *next, unsigned int state)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = ibudget_thread_find(prev);
	if (t) {
		/* A debugger must find the registers as the program has them, and may change them. */
		bool stopped = state & (__TASK_STOPPED | __TASK_TRACED);
		bool counting = READ_ONCE(t->counter.running);

		if (stopped) {
			ibudget_run_end_step(t, true);
			ibudget_syscall_unpatch(&t->syscall,
						ibudget_arch_next_pc(current_pt_regs()));
		}
		ibudget_cpus_note(t);
		if (counting)
			ibudget_counter_switch_out(&t->counter);
		if (stopped || (t->machine.state == IBUDGET_HELD && !t->waiting))
			ibudget_thread_call(t);
		else if (counting)
			ibudget_thread_call_to_check(t);
		if (t->turn.enabled && !preempt)
			ibudget_turn_switch_out(t, state);
	}
	rcu_read_unlock();
}

static void on_sched_waking(void *data, struct task_struct *task)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = ibudget_thread_find(task);
	if (t && t->turn.enabled)
		ibudget_turn_waking(t);
	rcu_read_unlock();
}

static void on_sched_wakeup(void *data, struct task_struct *task)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = ibudget_thread_find(task);
	if (t && t->turn.enabled)
		ibudget_turn_woken(t);
	rcu_read_unlock();
}

static void on_sched_process_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = ibudget_thread_find(current);
	if (t)
		ibudget_syscall_forked(&t->syscall, child);
	if (t && !READ_ONCE(t->suspended) && (t->flags & IBUDGET_F_FOLLOW) &&
	    t->machine.state != IBUDGET_AWAITING_EXEC && !t->denied && !ibudget_thread_ended(t) &&
	    !(child->flags & PF_KTHREAD))
		ibudget_thread_adopt(t, child);
	rcu_read_unlock();
}

static void on_sched_process_exec(void *data, struct task_struct *task, pid_t old_pid,
				  struct linux_binprm *bprm)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = ibudget_thread_find(task);
	if (t) {
		if (!ibudget_may_follow_exec(&t->session->owner, bprm))
			WRITE_ONCE(t->denied, true);
		ibudget_memory_exec(t, bprm);
		/* The new program may be privileged, and must get none of the old registers. */
		ibudget_syscall_abandon(&t->syscall);
		t->drop_points = t->machine.state != IBUDGET_AWAITING_EXEC;
		t->revisit = true;
		ibudget_machine_exec(&t->machine, t->flags & IBUDGET_F_HOLD_AT_EXEC);
	}
	rcu_read_unlock();
}

static void on_sched_process_exit(void *data, SCHED_PROCESS_EXIT_ARGS)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = ibudget_thread_find(task);
	if (t)
		ibudget_thread_call_from_exit(t);
	rcu_read_unlock();
	if (!atomic_read(&task->signal->live))
		ibudget_session_process_died(task_tgid(task));
}

#ifdef CONFIG_RSEQ
static void on_rseq_ip_fixup(void *data, unsigned long pc, unsigned long start,
			     unsigned long length, unsigned long handler)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = find_current();
	if (t)
		ibudget_run_abort(t, pc, handler);
	rcu_read_unlock();
}
#endif

#ifdef CONFIG_X86_VSYSCALL_EMULATION
/* The kernel returns from such a call with the resume flag set, which would hide a stop point. */
static void on_page_fault(void *data, unsigned long address, struct pt_regs *regs,
			  unsigned long error_code)
{
	struct ibudget_thread *t;

	if ((address & PAGE_MASK) != VSYSCALL_ADDR)
		return;
	rcu_read_lock();
	t = find_current();
	if (t && t->points)
		ibudget_thread_call(t);
	rcu_read_unlock();
}
#endif

/* These tracepoints are not exported, so they are found by name. The compiler checks each type. */
#define PROBE_TYPE(event) typeof(check_trace_callback_type_##event(on_##event))
#define HOOK(event)                                                                                \
	{                                                                                          \
#event, (PROBE_TYPE(event) *)on_##event                                            \
	}

static struct hook {
	const char *name;
	void *probe;
	struct tracepoint *tracepoint;
} hooks[] = {
	HOOK(sys_enter),
	HOOK(sys_exit),
	HOOK(signal_generate),
	HOOK(signal_deliver),
	HOOK(sched_switch),
	HOOK(sched_waking),
	HOOK(sched_wakeup),
	HOOK(sched_process_fork),
	HOOK(sched_process_exec),
	HOOK(sched_process_exit),
#ifdef CONFIG_RSEQ
	HOOK(rseq_ip_fixup),
#endif
#ifdef CONFIG_X86_VSYSCALL_EMULATION
	{ "page_fault_user", on_page_fault }, /* its header is not the same in every kernel */
#endif
};

static DEFINE_MUTEX(hooks_lock);
static bool hooked; /* under hooks_lock; true whenever there are users */
static atomic_t users;

static void unhook_first(unsigned int count)
{
	while (count--)
		tracepoint_probe_unregister(hooks[count].tracepoint, hooks[count].probe, NULL);
}

static int hook_all(void)
{
	unsigned int i;
	int error;

	for (i = 0; i < ARRAY_SIZE(hooks); i++) {
		error = tracepoint_probe_register(hooks[i].tracepoint, hooks[i].probe, NULL);
		if (error)
			goto undo;
	}
	error = ibudget_arch_hook();
	if (!error)
		return 0;
undo:
	unhook_first(i);
	return error;
}

static void unhook_if_unused(struct work_struct *work)
{
	mutex_lock(&hooks_lock);
	if (hooked && !atomic_read(&users)) {
		unhook_first(ARRAY_SIZE(hooks));
		ibudget_arch_unhook();
		hooked = false;
	}
	mutex_unlock(&hooks_lock);
}

static DECLARE_DELAYED_WORK(unhook_work, unhook_if_unused);

/* Sleeps. */
int ibudget_hooks_get(void)
{
	int error = 0;

	mutex_lock(&hooks_lock);
	if (!hooked)
		error = hook_all();
	if (!error) {
		hooked = true;
		atomic_inc(&users);
	}
	mutex_unlock(&hooks_lock);
	return error;
}

/* From a probe. Fails only if every thread, the caller too, has just been released. */
bool ibudget_hooks_get_again(void)
{
	return atomic_inc_not_zero(&users);
}

/* Does not sleep. */
void ibudget_hooks_put(void)
{
	if (atomic_dec_and_test(&users))
		mod_delayed_work(ibudget_workqueue, &unhook_work, LINGER);
}

static void match_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(hooks); i++)
		if (!strcmp(tracepoint->name, hooks[i].name))
			hooks[i].tracepoint = tracepoint;
}

int __init ibudget_hooks_init(void)
{
	unsigned int i;

	for_each_kernel_tracepoint(match_tracepoint, NULL);
	for (i = 0; i < ARRAY_SIZE(hooks); i++) {
		if (!hooks[i].tracepoint) {
			pr_err("no %s tracepoint: the kernel needs CONFIG_FTRACE_SYSCALLS\n",
			       hooks[i].name);
			return -ENODEV;
		}
	}
	return ibudget_arch_init();
}

void ibudget_hooks_exit(void)
{
	flush_delayed_work(&unhook_work);
	ibudget_arch_exit();
	ibudget_counter_exit();
	tracepoint_synchronize_unregister();
}
