/* SPDX-License-Identifier: GPL-2.0 */
/* The current thread's signals at a stop: the budget's SIGTRAP, and those that would move its pc. */
#ifndef IBUDGET_SIGMASK_H
#define IBUDGET_SIGMASK_H

#include <linux/sched/signal.h>

/* The thread's own masks, while a hold or IBUDGET_F_POSTPONE has changed them. */
struct ibudget_masks {
	sigset_t blocked;
	sigset_t saved;
	sigset_t fatal; /* pending at the stop, and would dump core */
	bool restore_saved;
	bool set_aside;

	/* While it runs with its signals shut out: what has been added to each of its masks. */
	sigset_t added;
	sigset_t added_to_saved;
	bool shut_out;
};

/* @code is SI_QUEUE for a budget's, or TRAP_TRACE. */
void ibudget_signal_trap(int code);
bool ibudget_has_immutable_signal(void);
bool ibudget_signal_trap_is_pending(void);
bool ibudget_signal_handler_is_next(long restart_code);

void ibudget_signal_before_forced_trap(const struct ibudget_masks *masks);
void ibudget_signal_note_stop(struct ibudget_masks *masks);
void ibudget_signal_claim(void);
bool ibudget_signal_postpone(struct ibudget_masks *masks);
void ibudget_signal_leave_hold(struct ibudget_masks *masks);
void ibudget_signal_restore(struct ibudget_masks *masks);

bool ibudget_signal_cannot_wait(long restart_code);
void ibudget_signal_shut_out(struct ibudget_masks *masks);
void ibudget_signal_let_in(struct ibudget_masks *masks);
void ibudget_signal_let_in_locked(struct ibudget_masks *masks);

#endif
