/* SPDX-License-Identifier: GPL-2.0 */
/* What lets the module unload cleanly: it waits for its sessions, and for its own workqueues. */
#ifndef IBUDGET_UNLOAD_H
#define IBUDGET_UNLOAD_H

#include <linux/workqueue.h>

extern struct workqueue_struct *ibudget_workqueue;
/* For work that can wait for a user's file system, and must not hold up the rest. */
extern struct workqueue_struct *ibudget_slow_workqueue;

void ibudget_unload_block(void);
void ibudget_unload_unblock(void);
void ibudget_unload_wait(void);

#endif
