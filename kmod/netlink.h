/* SPDX-License-Identifier: GPL-2.0 */
/* The generic netlink family: a list of the threads under control, and news of their budgets. */
#ifndef IBUDGET_NETLINK_H
#define IBUDGET_NETLINK_H

#include <linux/types.h>

struct ibudget_thread;

/* The latest budget, as listeners have been told of it. Changed under t->lock. */
struct ibudget_announced {
	bool live;
	u64 limit;
};

int ibudget_netlink_register(void);
void ibudget_netlink_unregister(void);

/* These sleep, under t->lock. */
void ibudget_netlink_armed(struct ibudget_thread *t);
void ibudget_netlink_stopped(struct ibudget_thread *t, u32 event);
void ibudget_netlink_cancelled(struct ibudget_thread *t);

#endif
