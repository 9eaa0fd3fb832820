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

	WRITE_ONCE(bps->hits, bps->hits + 1);
	if (!bps->passes || !bps->passes(bps, regs))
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

static void release(struct perf_event **slot)
{
	if (*slot)
		unregister_hw_breakpoint(*slot);
	*slot = NULL;
}

static bool is_like(const struct perf_event *event, const struct ibudget_site *site)
{
	return event && event->attr.exclude_kernel == !site->on_read;
}

/* To move a breakpoint costs a fraction of what it does to make one. */
static bool put_at(struct ibudget_breakpoints *bps, unsigned int index,
		   const struct ibudget_site *site)
{
	struct perf_event *event, **slot = &bps->slot[index];
	struct perf_event_attr attr;

	might_sleep();
	if (index < bps->count && is_like(*slot, site) && (*slot)->attr.bp_addr == site->address)
		return true;
	if (site->address >= TASK_SIZE_MAX || !IS_ALIGNED(site->address, INSN_ALIGNMENT))
		return false;
	hw_breakpoint_init(&attr);
	attr.bp_addr = site->address;
	attr.bp_type = site->on_read ? HW_BREAKPOINT_RW : HW_BREAKPOINT_X;
	attr.bp_len = site->on_read ? HW_BREAKPOINT_LEN_1 : INSN_LENGTH;
	attr.exclude_kernel = !site->on_read;
	if (is_like(*slot, site))
		return !modify_user_hw_breakpoint(*slot, &attr);
	release(slot);
	event = register_user_hw_breakpoint(&attr, site->on_read ?: on_breakpoint, bps,
					    bps->kick->task);
	*slot = IS_ERR(event) ? NULL : event;
	return *slot;
}

/* Make @sites the only breakpoints: a hit kicks the thread. On failure there are none. */
bool ibudget_breakpoints_place(struct ibudget_breakpoints *bps, const struct ibudget_sites *sites)
{
	unsigned int i, count = sites->count <= IBUDGET_MAX_BREAKPOINTS ? sites->count : 0;

	for (; bps->count > count; bps->count--)
		perf_event_disable(bps->slot[bps->count - 1]);
	for (i = 0; i < count; i++) {
		if (!put_at(bps, i, &sites->at[i])) {
			ibudget_breakpoints_free(bps);
			return false;
		}
	}
	bps->count = count;
	return count == sites->count;
}

/* The same for one instruction. */
bool ibudget_breakpoints_set(struct ibudget_breakpoints *bps, unsigned long pc)
{
	return ibudget_breakpoints_place(bps, &(struct ibudget_sites){ 1, { { pc } } });
}

void ibudget_breakpoints_clear(struct ibudget_breakpoints *bps)
{
	if (bps->count)
		ibudget_breakpoints_place(bps, &(struct ibudget_sites){});
}

/* Give spare debug registers back, down to @keep in all. */
void ibudget_breakpoints_trim(struct ibudget_breakpoints *bps, unsigned int keep)
{
	for (unsigned int i = max(bps->count, keep); i < IBUDGET_MAX_BREAKPOINTS; i++)
		release(&bps->slot[i]);
}

void ibudget_breakpoints_free(struct ibudget_breakpoints *bps)
{
	bps->count = 0;
	ibudget_breakpoints_trim(bps, 0);
}
