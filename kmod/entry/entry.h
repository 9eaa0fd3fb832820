/* SPDX-License-Identifier: GPL-2.0 */
/* The ways into the module, as it is loaded and unloaded. */
#ifndef IBUDGET_ENTRY_H
#define IBUDGET_ENTRY_H

#include <linux/miscdevice.h>
#include <linux/netlink.h>

extern struct miscdevice ibudget_device;

int ibudget_list_threads(struct sk_buff *skb, struct netlink_callback *dump);
int ibudget_tracepoints_init(void);
void ibudget_irqs_init(void);
void ibudget_irqs_tally(void);

/* The load fails if the kernel lacks what stepping needs. */
int ibudget_traps_init(void);
void ibudget_traps_exit(void);
/* Start and stop catching step traps and breakpoint instructions. */
int ibudget_traps_attach(void);
void ibudget_traps_detach(void);

#endif
