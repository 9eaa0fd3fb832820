// SPDX-License-Identifier: GPL-2.0
/*
 * Mirrors kernel/signal.c of Linux 6.1 to 7.3: force_sig_info_to_task(), the order in which
 * get_signal() delivers, and the saved mask of set_user_sigmask(). No other file is as fragile.
 */

#include <linux/ibudget.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>

#include "compat/sigmask.h"

/* The kernel delivers these ahead of any other. */
#define SYNCHRONOUS                                                                                \
	(sigmask(SIGSEGV) | sigmask(SIGBUS) | sigmask(SIGILL) | sigmask(SIGFPE) | sigmask(SIGSYS))

/* Only the thread itself replaces them. */
static struct sighand_struct *handlers(void)
{
	return unrcu_pointer(current->sighand);
}

static void set_mask(const sigset_t *mask)
{
	sigset_t copy = *mask;

	sigprocmask(SIG_SETMASK, &copy, NULL);
	/* A saved mask is put back only on the way through signal delivery. */
	if (test_restore_sigmask())
		set_thread_flag(TIF_SIGPENDING);
}

/* Have @mask come back after the next delivery, or in that handler's sigreturn. */
static void save_mask(const sigset_t *mask)
{
	if (test_restore_sigmask())
		return;
	current->saved_sigmask = *mask;
	set_restore_sigmask();
	set_thread_flag(TIF_SIGPENDING);
}

/*
 * force_sig() would pass for a breakpoint, at which gdb moves the pc back, and would reset the
 * handler of a blocked signal. Here the handler runs, and its return brings back the mask.
 */
void ibudget_signal_trap(int code)
{
	struct k_sigaction *action = &handlers()->action[SIGTRAP - 1];
	sigset_t mask = current->blocked;
	kernel_siginfo_t info;

	spin_lock_irq(&handlers()->siglock);
	if (action->sa.sa_handler == SIG_IGN)
		action->sa.sa_handler = SIG_DFL;
	if (action->sa.sa_handler == SIG_DFL && !READ_ONCE(current->ptrace))
		current->signal->flags &= ~SIGNAL_UNKILLABLE;
	/* The frame of one of these would go in first, and move the pc to its handler. */
	sigaddsetmask(&mask, current->pending.signal.sig[0] & SYNCHRONOUS);
	spin_unlock_irq(&handlers()->siglock);

	sigdelset(&mask, SIGTRAP);
	if (!sigequalsets(&mask, &current->blocked)) {
		save_mask(&current->blocked);
		set_mask(&mask);
	}

	clear_siginfo(&info);
	info.si_signo = SIGTRAP;
	info.si_code = code;
	if (code == SI_QUEUE)
		info.si_int = IBUDGET_SIGVAL;
	else
		info.si_addr = (void __user *)instruction_pointer(current_pt_regs());
	send_sig_info(SIGTRAP, &info, current);
}

/* The kernel has passed sentence, as seccomp does: no handler may run, and nothing may delay it. */
bool ibudget_has_immutable_signal(void)
{
	unsigned long pending = READ_ONCE(current->pending.signal.sig[0]) & SYNCHRONOUS;
	int bit;

	for_each_set_bit(bit, &pending, BITS_PER_LONG)
		if (READ_ONCE(handlers()->action[bit].sa.sa_flags) & SA_IMMUTABLE)
			return true;
	return false;
}

bool ibudget_signal_trap_is_pending(void)
{
	return (READ_ONCE(current->pending.signal.sig[0]) & sigmask(SIGTRAP)) &&
	       !sigismember(&current->blocked, SIGTRAP);
}

/*
 * The kernel may be about to force a debugger's SIGTRAP, which would unblock it for good. The
 * program can tell, and posix_spawn() does. Any context of the thread's own but NMI.
 */
void ibudget_signal_before_forced_trap(const struct ibudget_masks *masks)
{
	if (READ_ONCE(current->ptrace) && !masks->set_aside &&
	    sigismember(&current->blocked, SIGTRAP))
		save_mask(&current->blocked);
}

struct signal_snapshot {
	sigset_t pending;
	sigset_t handled;
	sigset_t sa_restart;
};

static void take_snapshot(struct signal_snapshot *snapshot)
{
	int sig;

	*snapshot = (struct signal_snapshot){};
	spin_lock_irq(&handlers()->siglock);
	sigorsets(&snapshot->pending, &current->pending.signal,
		  &current->signal->shared_pending.signal);
	for (sig = 1; sig <= _NSIG; sig++) {
		const struct sigaction *action = &handlers()->action[sig - 1].sa;

		if (action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN)
			sigaddset(&snapshot->handled, sig);
		if (action->sa_flags & SA_RESTART)
			sigaddset(&snapshot->sa_restart, sig);
	}
	spin_unlock_irq(&handlers()->siglock);
}

/*
 * Whether a handler will run before the next instruction. With a @restart_code other than 0: whether
 * it will also make that call fail with EINTR, as handle_signal() decides.
 */
bool ibudget_signal_handler_is_next(long restart_code)
{
	struct signal_snapshot snapshot;
	int sig;

	take_snapshot(&snapshot);
	for (sig = 1; sig <= _NSIG; sig++) {
		if (sigismember(&snapshot.pending, sig) && sigismember(&snapshot.handled, sig) &&
		    !sigismember(&current->blocked, sig))
			return restart_code != -ERESTARTNOINTR &&
			       !(restart_code == -ERESTARTSYS &&
				 sigismember(&snapshot.sa_restart, sig));
	}
	return false;
}

/* A signal that the last instruction raised, as abort() does, must wait for the hold's end too. */
void ibudget_signal_note_stop(struct ibudget_masks *masks)
{
	unsigned long pending = READ_ONCE(current->pending.signal.sig[0]) |
				READ_ONCE(current->signal->shared_pending.signal.sig[0]);

	siginitset(&masks->fatal, pending & SIG_KERNEL_COREDUMP_MASK);
}

/*
 * Make the process's pending signals that this thread would handle its own. Otherwise postponing
 * them would hand them to the next thread, and so interrupt each in turn.
 */
void ibudget_signal_claim(void)
{
	struct sigpending *shared = &current->signal->shared_pending;
	struct signal_snapshot snapshot;
	struct sigqueue *entry, *next;
	sigset_t claimed;

	take_snapshot(&snapshot);
	spin_lock_irq(&handlers()->siglock);
	sigandsets(&claimed, &shared->signal, &snapshot.handled);
	sigandnsets(&claimed, &claimed, &current->blocked);
	/* The entry of a timer of the kernel's belongs to that timer, and to its process. */
	list_for_each_entry(entry, &shared->list, list)
		if (entry->flags & SIGQUEUE_PREALLOC)
			sigdelset(&claimed, entry->info.si_signo);
#ifdef CONFIG_POSIX_TIMERS
	/* dequeue_signal() restarts ITIMER_REAL only for a SIGALRM that is the process's. */
	if (current->signal->it_real_incr)
		sigdelset(&claimed, SIGALRM);
#endif
	list_for_each_entry_safe(entry, next, &shared->list, list)
		if (sigismember(&claimed, entry->info.si_signo))
			list_move_tail(&entry->list, &current->pending.list);
	sigandnsets(&shared->signal, &shared->signal, &claimed);
	sigorsets(&current->pending.signal, &current->pending.signal, &claimed);
	spin_unlock_irq(&handlers()->siglock);
}

/*
 * Block every signal that has a handler, so that it waits for the end of a hold. What is left
 * kills, stops or freezes the thread. Returns whether that may have cleared the way for a sleep.
 */
bool ibudget_signal_postpone(struct ibudget_masks *masks)
{
	bool cleared = false;
	struct signal_snapshot snapshot;
	sigset_t mask;

	if (!masks->set_aside) {
		masks->blocked = current->blocked;
		masks->saved = current->saved_sigmask;
		masks->restore_saved = test_and_clear_restore_sigmask();
		masks->set_aside = true;
		cleared = masks->restore_saved;
	}
	/* A saved mask raises TIF_SIGPENDING with no signal behind it, as does a fake signal. */
	spin_lock_irq(&handlers()->siglock);
	recalc_sigpending();
	spin_unlock_irq(&handlers()->siglock);
	take_snapshot(&snapshot);
	sigorsets(&mask, &snapshot.handled, &masks->fatal);
	/* A debugger waits for its traps. */
	if (READ_ONCE(current->ptrace))
		sigdelset(&mask, SIGTRAP);
	sigorsets(&mask, &mask, &current->blocked);
	if (sigequalsets(&mask, &current->blocked))
		return cleared || !signal_pending(current);
	set_mask(&mask);
	return true;
}

/*
 * The thread leaves its hold to be stopped or frozen. With no signal waiting, the kernel can put
 * the mask back by itself afterwards, and the thread can be released meanwhile. Otherwise the masks
 * stay set aside until ibudget_signal_restore().
 */
void ibudget_signal_leave_hold(struct ibudget_masks *masks)
{
	struct signal_snapshot snapshot;
	sigset_t waiting;

	/* No signal has come: what ended the wait has gone again, such as room in the log. */
	if (!masks->set_aside)
		return;
	take_snapshot(&snapshot);
	sigandnsets(&waiting, &current->blocked, &masks->blocked);
	sigandsets(&waiting, &waiting, &snapshot.pending);
	if (masks->restore_saved || !sigisemptyset(&waiting))
		return;
	masks->set_aside = false;
	if (!sigequalsets(&masks->blocked, &current->blocked))
		save_mask(&masks->blocked);
}

void ibudget_signal_restore(struct ibudget_masks *masks)
{
	if (!masks->set_aside)
		return;
	masks->set_aside = false;
	if (masks->restore_saved)
		save_mask(&masks->saved);
	set_mask(&masks->blocked);
}

/* Whether a handler is next, and the result of a call or the mask of its wait depends on that. */
bool ibudget_signal_cannot_wait(long restart_code)
{
	return (restart_code || test_restore_sigmask()) && ibudget_signal_handler_is_next(0);
}

/*
 * As ibudget_signal_postpone(), for a thread that goes on to run instructions. Those that they can
 * raise stay open: to force one that is blocked would reset its handler.
 */
void ibudget_signal_shut_out(struct ibudget_masks *masks)
{
	struct signal_snapshot snapshot;
	sigset_t mask;

	take_snapshot(&snapshot);
	sigorsets(&mask, &snapshot.handled, &masks->fatal);
	sigdelsetmask(&mask, SYNCHRONOUS | sigmask(SIGTRAP));
	sigandnsets(&masks->added, &mask, &current->blocked);
	masks->added_to_saved = masks->added;
	if (test_restore_sigmask()) {
		sigandnsets(&masks->added_to_saved, &mask, &current->saved_sigmask);
		sigorsets(&current->saved_sigmask, &current->saved_sigmask, &mask);
	}
	WRITE_ONCE(masks->shut_out, true);
	sigorsets(&mask, &mask, &current->blocked);
	set_mask(&mask);
}

/*
 * In signal_deliver, ahead of the handler's frame. It takes out only what was added, since the kernel
 * may have unblocked a signal to force it, or have put the saved mask back.
 */
void ibudget_signal_let_in_locked(struct ibudget_masks *masks)
{
	const sigset_t *added = test_restore_sigmask() ? &masks->added : &masks->added_to_saved;
	sigset_t waiting;

	lockdep_assert_held(&handlers()->siglock);
	if (!masks->shut_out)
		return;
	if (test_restore_sigmask())
		sigandnsets(&current->saved_sigmask, &current->saved_sigmask,
			    &masks->added_to_saved);
	sigandnsets(&current->blocked, &current->blocked, added);
	/* recalc_sigpending() would also take a fake signal away. */
	sigorsets(&waiting, &current->pending.signal, &current->signal->shared_pending.signal);
	sigandsets(&waiting, &waiting, added);
	if (!sigisemptyset(&waiting))
		set_thread_flag(TIF_SIGPENDING);
	/* From here on another thread may release this one. */
	smp_store_release(&masks->shut_out, false);
}

/* Does not sleep. */
void ibudget_signal_let_in(struct ibudget_masks *masks)
{
	unsigned long flags;

	if (!masks->shut_out)
		return;
	spin_lock_irqsave(&handlers()->siglock, flags);
	ibudget_signal_let_in_locked(masks);
	spin_unlock_irqrestore(&handlers()->siglock, flags);
}
