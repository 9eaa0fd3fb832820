/* SPDX-License-Identifier: GPL-2.0 */
/* A timer that looks at a counting thread, in case the interrupt of its overflow is lost. */
#ifndef IBUDGET_BACKSTOP_H
#define IBUDGET_BACKSTOP_H

#include <linux/hrtimer.h>

/* By rising urgency. */
enum ibudget_next_look {
	IBUDGET_LOOK_NEVER,
	IBUDGET_LOOK_LATER,
	IBUDGET_LOOK_SOON,
};

/* @on_tick finds the counter of the thread that it has interrupted, and has that look. */
void ibudget_backstop_init(enum hrtimer_restart (*on_tick)(struct hrtimer *));
void ibudget_backstop_start(void);
enum hrtimer_restart ibudget_backstop_again(struct hrtimer *timer, enum ibudget_next_look look);
void ibudget_backstop_exit(void);

#endif
