// SPDX-License-Identifier: GPL-2.0
/*
 * The fault of an emulated instruction sets the resume flag. The kernel moves the pc on and leaves
 * the flag, so the CPU ignores a breakpoint on the next instruction. No hook sees that fault, but the
 * kernel has to read the instruction: a watchpoint on its last byte is our chance to clear the flag.
 *
 * The CPU also ignores a breakpoint behind mov ss. That gets one of its own, and is stepped.
 */

#include <linux/mm.h>
#include <linux/sched/task_stack.h>

#include "arch/x86/code.h"
#include "base/usercode.h"

static bool has_umip(void)
{
	return cpu_feature_enabled(X86_FEATURE_UMIP);
}

static bool has_iopl(void)
{
	return current->thread.iopl_emul == 3;
}

/* cli and sti are too short to be one of UMIP's, which run like any other where that is off. */
bool ibudget_shadow_is_emulated(const struct ibudget_insn *insn)
{
	return insn->kind == IBUDGET_INSN_EMULATED && (insn->length < 3 ? has_iopl() : has_umip());
}

/*
 * In a debug exception, which in the kernel is like an NMI. The module reads code too. So may the
 * program, whose trap the counter has to allow for, and which may have written new code.
 */
static void on_read(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *trap)
{
	struct ibudget_breakpoints *bps = event->overflow_handler_context;
	struct pt_regs *regs = current_pt_regs();

	if (user_mode(trap))
		ibudget_kick(bps->kick);
	else if (!READ_ONCE(bps->own_reads) && event->attr.bp_addr - regs->ip < IBUDGET_MAX_INSN)
		regs->flags &= ~X86_EFLAGS_RF;
}

/* Kick the thread as soon as the kernel has emulated the instruction before @end. */
bool ibudget_shadow_break_behind(struct ibudget_breakpoints *bps, unsigned long end)
{
	struct ibudget_sites sites = {};

	ibudget_sites_add(&sites, end, NULL);
	ibudget_sites_add(&sites, end - 1, on_read);
	return ibudget_breakpoints_place(bps, &sites);
}

/* Reads up to @size bytes that end at @end, and returns how many. */
static size_t read_before(unsigned long end, u8 *code, size_t size)
{
	size_t on_page = min_t(size_t, size, offset_in_page(end - 1) + 1);

	if (!ibudget_usercode_is(end - on_page, 1, IBUDGET_PAGE_EXECUTABLE))
		return 0;
	if (on_page < size && ibudget_usercode_is(end - size, 1, IBUDGET_PAGE_EXECUTABLE) &&
	    ibudget_usercode_read_ahead(end - size, code, size))
		return size;
	return ibudget_usercode_read_ahead(end - on_page, code, on_page) ? on_page : 0;
}

/* Code cannot be decoded backwards, so this tries every length. A false find costs a register. */
static void add_shadows(struct ibudget_sites *sites, unsigned long pc)
{
	u8 code[IBUDGET_MAX_INSN];
	size_t length, size = read_before(pc, code, sizeof(code));
	struct ibudget_insn insn;

	for (length = 1; length <= size; length++) {
		ibudget_insn_classify(code + size - length, length, &insn);
		if (insn.length != length)
			continue;
		if (ibudget_shadow_is_emulated(&insn))
			ibudget_sites_add(sites, pc - 1, on_read);
		else if (insn.kind == IBUDGET_INSN_MOV_SS)
			ibudget_sites_add(sites, pc - length, NULL);
	}
}

bool ibudget_arch_watch(struct ibudget_breakpoints *bps, const struct ibudget_sites *sites)
{
	struct ibudget_sites needed = *sites, wanted;
	unsigned int i;

	for (i = 0; i < needed.count && needed.count <= IBUDGET_MAX_BREAKPOINTS; i++)
		if (!needed.at[i].on_read)
			add_shadows(&needed, needed.at[i].address);
	/* The thread plans again after each system call, but code can change without one. */
	wanted = needed;
	for (i = 0; i < sites->count && wanted.count < IBUDGET_MAX_BREAKPOINTS; i++)
		if ((has_umip() || has_iopl()) &&
		    !ibudget_usercode_is(sites->at[i].address, 1, IBUDGET_PAGE_FIXED))
			ibudget_sites_add(&wanted, sites->at[i].address - 1, on_read);
	return (wanted.count > needed.count && ibudget_breakpoints_place(bps, &wanted)) ||
	       ibudget_breakpoints_place(bps, &needed);
}
