// SPDX-License-Identifier: GPL-2.0

#include <linux/hw_breakpoint.h>

#include "base/breakpoint.h"

/* What perf takes for a breakpoint on an instruction. */
#define INSN_LENGTH (IS_ENABLED(CONFIG_X86) ? sizeof(long) : HW_BREAKPOINT_LEN_4)
#define INSN_ALIGNMENT (IS_ENABLED(CONFIG_X86) ? 1 : 4)

/* In the thread's debug exception, in front of the instruction. */
static void on_breakpoint(struct perf_event *event, struct perf_sample_data *data,
			  struct pt_regs *regs)
{
	struct ibudget_breakpoints *bps = event->overflow_handler_context;

	ibudget_kick(bps->kick);
}

void ibudget_sites_add(struct ibudget_sites *sites, unsigned long address,
		       perf_overflow_handler_t on_read)
{
	unsigned int i;

	if (sites->count > IBUDGET_MAX_BREAKPOINTS)
		return;
	for (i = 0; i < sites->count; i++)
		if (sites->at[i].address == address && sites->at[i].on_read == on_read)
			return;
	if (sites->count++ < IBUDGET_MAX_BREAKPOINTS)
		sites->at[i] = (struct ibudget_site){ address, on_read };
}

static struct perf_event *create(struct ibudget_breakpoints *bps, const struct ibudget_site *site)
{
	struct perf_event_attr attr;
	struct perf_event *event;

	might_sleep();
	if (site->address >= TASK_SIZE_MAX || !IS_ALIGNED(site->address, INSN_ALIGNMENT))
		return NULL;
	hw_breakpoint_init(&attr);
	attr.bp_addr = site->address;
	attr.bp_type = site->on_read ? HW_BREAKPOINT_RW : HW_BREAKPOINT_X;
	attr.bp_len = site->on_read ? HW_BREAKPOINT_LEN_1 : INSN_LENGTH;
	attr.exclude_kernel = !site->on_read;
	event = register_user_hw_breakpoint(&attr, site->on_read ?: on_breakpoint, bps,
					    bps->kick->task);
	return IS_ERR(event) ? NULL : event;
}

static bool is_at(const struct perf_event *event, const struct ibudget_site *site)
{
	return event->attr.bp_addr == site->address && event->attr.exclude_kernel == !site->on_read;
}

/* Make @sites the only breakpoints: a hit kicks the thread. On failure there are none. */
bool ibudget_breakpoints_place(struct ibudget_breakpoints *bps, const struct ibudget_sites *sites)
{
	unsigned int i, count = sites->count <= IBUDGET_MAX_BREAKPOINTS ? sites->count : 0;
	struct perf_event **slot = bps->slot;

	for (i = 0; i < IBUDGET_MAX_BREAKPOINTS; i++) {
		if (slot[i] && (i >= count || !is_at(slot[i], &sites->at[i]))) {
			unregister_hw_breakpoint(slot[i]);
			slot[i] = NULL;
		}
	}
	for (i = 0; i < count; i++) {
		slot[i] = slot[i] ?: create(bps, &sites->at[i]);
		if (!slot[i]) {
			ibudget_breakpoints_clear(bps);
			return false;
		}
	}
	return count == sites->count;
}

/* The same for one instruction. */
bool ibudget_breakpoints_set(struct ibudget_breakpoints *bps, unsigned long pc)
{
	return ibudget_breakpoints_place(bps, &(struct ibudget_sites){ 1, { { pc } } });
}

void ibudget_breakpoints_clear(struct ibudget_breakpoints *bps)
{
	ibudget_breakpoints_place(bps, &(struct ibudget_sites){});
}
