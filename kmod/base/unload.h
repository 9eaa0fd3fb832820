/* SPDX-License-Identifier: GPL-2.0 */
/* What lets the module unload cleanly: it waits for its sessions, and for its own workqueue. */
#ifndef IBUDGET_UNLOAD_H
#define IBUDGET_UNLOAD_H

#include <linux/workqueue.h>

extern struct workqueue_struct *ibudget_workqueue;

void ibudget_unload_block(void);
void ibudget_unload_unblock(void);
void ibudget_unload_wait(void);

#endif
