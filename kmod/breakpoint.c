// SPDX-License-Identifier: GPL-2.0

#include <linux/hw_breakpoint.h>

#include "thread.h"

/* In the thread's debug exception, in front of the instruction. */
static void on_breakpoint(struct perf_event *event, struct perf_sample_data *data,
			  struct pt_regs *regs)
{
	struct ibudget_thread *t = event->overflow_handler_context;

	t->breakpoints.fired = true;
	ibudget_thread_call(t);
}

static struct perf_event *create(struct ibudget_thread *t, unsigned long pc)
{
	struct perf_event_attr attr;
	struct perf_event *event;

	hw_breakpoint_init(&attr);
	attr.bp_addr = pc;
	attr.bp_type = HW_BREAKPOINT_X;
	attr.bp_len = IBUDGET_BREAKPOINT_LEN;
	attr.exclude_kernel = 1;
	event = register_user_hw_breakpoint(&attr, on_breakpoint, t, t->task);
	return IS_ERR(event) ? NULL : event;
}

/*
 * Make @pcs the only breakpoints: a hit calls the thread to ibudget_run(). On failure there are
 * none. Sleeps, under t->lock.
 */
bool ibudget_breakpoints_set(struct ibudget_thread *t, const unsigned long *pcs, unsigned int count)
{
	struct perf_event **slot = t->breakpoints.slot;
	unsigned int i;

	for (i = 0; i < IBUDGET_MAX_BREAKPOINTS; i++) {
		if (slot[i] && (i >= count || slot[i]->attr.bp_addr != pcs[i])) {
			unregister_hw_breakpoint(slot[i]);
			slot[i] = NULL;
		}
	}
	for (i = 0; i < count; i++) {
		if (!slot[i] && pcs[i] < TASK_SIZE_MAX &&
		    IS_ALIGNED(pcs[i], IBUDGET_BREAKPOINT_ALIGN))
			slot[i] = create(t, pcs[i]);
		if (!slot[i]) {
			ibudget_breakpoints_clear(t);
			return false;
		}
	}
	return true;
}

void ibudget_breakpoints_clear(struct ibudget_thread *t)
{
	ibudget_breakpoints_set(t, NULL, 0);
}
