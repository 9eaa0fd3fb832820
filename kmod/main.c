// SPDX-License-Identifier: GPL-2.0

#include <linux/module.h>

#include "base/unload.h"
#include "clock/backstop.h"
#include "entry/entry.h"
#include "thread/thread.h"

static int __init ibudget_init(void)
{
	int error = -ENOMEM;

	ibudget_workqueue = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND, 0);
	if (!ibudget_workqueue)
		return error;
	ibudget_slow_workqueue = alloc_workqueue(KBUILD_MODNAME "_slow", WQ_UNBOUND, 0);
	if (!ibudget_slow_workqueue)
		goto no_slow_workqueue;
	ibudget_irqs_init();
	error = ibudget_tracepoints_init() ?: ibudget_traps_init();
	if (error)
		goto no_traps;
	error = ibudget_netlink_register(ibudget_list_threads);
	if (error)
		goto no_netlink;
	error = misc_register(&ibudget_device);
	if (!error)
		return 0;
	ibudget_netlink_unregister();
no_netlink:
	ibudget_traps_exit();
no_traps:
	destroy_workqueue(ibudget_slow_workqueue);
no_slow_workqueue:
	destroy_workqueue(ibudget_workqueue);
	return error;
}

static void __exit ibudget_exit(void)
{
	misc_deregister(&ibudget_device);
	ibudget_unload_wait();
	ibudget_netlink_unregister();
	ibudget_probeset_exit(&ibudget_thread_probes);
	ibudget_probeset_exit(&ibudget_irq_probes);
	ibudget_traps_exit();
	tracepoint_synchronize_unregister();
	ibudget_backstop_exit();
	destroy_workqueue(ibudget_slow_workqueue);
	destroy_workqueue(ibudget_workqueue);
	/* The thread that freed the last object may not yet have returned from our code. */
	synchronize_rcu_tasks();
}

module_init(ibudget_init);
module_exit(ibudget_exit);
MODULE_DESCRIPTION("Stop a thread after exactly N user instructions");
MODULE_LICENSE("GPL");
