/* SPDX-License-Identifier: GPL-2.0 */
/* The generic netlink family: a list of the threads under control, and news of their budgets. */
#ifndef IBUDGET_NETLINK_H
#define IBUDGET_NETLINK_H

#include <linux/ibudget.h>
#include <net/genetlink.h>

#include "base/access.h"

/* A thread, as of one moment. */
struct ibudget_snapshot {
	struct task_struct *task;
	const struct ibudget_owner *owner;
	u32 number;
	u32 engine;
	u32 state;
	u64 instructions;
	u64 limit;
};

int ibudget_netlink_register(int (*list)(struct sk_buff *, struct netlink_callback *));
void ibudget_netlink_unregister(void);
bool ibudget_netlink_has_listeners(void);
void ibudget_netlink_announce(const struct ibudget_snapshot *thread,
			      enum ibudget_nl_command command);
int ibudget_netlink_list(const struct ibudget_snapshot *thread, struct sk_buff *skb,
			 struct netlink_callback *dump);

#endif
