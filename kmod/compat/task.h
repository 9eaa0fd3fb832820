/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel leaves in a task for its own use. Each rule mirrors Linux 6.1 to 7.3. */
#ifndef IBUDGET_TASK_H
#define IBUDGET_TASK_H

#include <linux/binfmts.h>
#include <linux/sched/signal.h>

/*
 * End @task's wait as a signal would, with none to deliver. Mirrors __set_notify_signal(), whose
 * wake_up_state() is not exported. A sleep that no signal ends is left alone. A frozen
 * task keeps the wake-up for its thaw.
 */
static inline void ibudget_notify_signal(struct task_struct *task)
{
	set_tsk_thread_flag(task, TIF_NOTIFY_SIGNAL);
	/* Pairs with set_current_state(). */
	smp_mb__after_atomic();
	if (READ_ONCE(task->__state) & (TASK_INTERRUPTIBLE | TASK_FROZEN))
		wake_up_process(task);
}

/* As the freezer's fake signal. The flag goes again on @task's way through signal delivery. */
static inline void ibudget_fake_signal(struct task_struct *task)
{
	set_tsk_thread_flag(task, TIF_SIGPENDING);
	ibudget_notify_signal(task);
}

/* The state in which wait_for_vfork_done() sleeps. */
static inline bool ibudget_is_vfork_wait(unsigned int state)
{
	return (state & TASK_WAKEKILL) && (state & TASK_FREEZABLE);
}

/* The results on which arch_do_signal_or_restart(), and arm64's do_signal(), restart a call. */
static inline bool ibudget_is_restart_code(long error)
{
	return error == -ERESTARTSYS || error == -ERESTARTNOINTR || error == -ERESTARTNOHAND ||
	       error == -ERESTART_RESTARTBLOCK;
}

/* As begin_new_exec() tells a setuid or unreadable file, which suid_dumpable=1 leaves dumpable. */
static inline bool ibudget_exec_is_secret(const struct linux_binprm *bprm)
{
	return bprm->secureexec || (bprm->interp_flags & BINPRM_FLAGS_ENFORCE_NONDUMP);
}

/*
 * bprm_fill_uid() sets this for any setuid file, as SELinux, AppArmor and Smack do when they relabel
 * a thread. They would have asked whether a tracer may stay, but they do not know of an owner.
 */
static inline bool ibudget_exec_changes_domain(const struct linux_binprm *bprm)
{
	return bprm->per_clear;
}

/*
 * Whether a uprobe may have run code of @task's with no other sign of it: get_utask() leaves this
 * one for good. On x86 the probe's int3 is a sign.
 */
static inline bool ibudget_has_hit_uprobe(struct task_struct *task)
{
#if defined(CONFIG_UPROBES) && !defined(CONFIG_X86)
	return READ_ONCE(task->utask);
#else
	return false;
#endif
}

#endif
