// SPDX-License-Identifier: GPL-2.0

#include <linux/sched.h>
#include <linux/wait_bit.h>

#include "base/unload.h"

struct workqueue_struct *ibudget_workqueue;
struct workqueue_struct *ibudget_slow_workqueue;

/*
 * Sessions in memory. Open files and threads under control pin the module; what is left after them
 * is waiting for a grace period or finishing its last work, and the exit function waits for that.
 */
static atomic_t blockers;

void ibudget_unload_block(void)
{
	atomic_inc(&blockers);
}

void ibudget_unload_unblock(void)
{
	if (atomic_dec_and_test(&blockers))
		wake_up_var(&blockers);
}

void ibudget_unload_wait(void)
{
	wait_var_event(&blockers, !atomic_read(&blockers));
}
