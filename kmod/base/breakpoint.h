/* SPDX-License-Identifier: GPL-2.0 */
/* A thread's hardware breakpoints. They are shared with debuggers, so there may be none to spare. */
#ifndef IBUDGET_BREAKPOINT_H
#define IBUDGET_BREAKPOINT_H

#include <linux/perf_event.h>

#include "base/kick.h"

#define IBUDGET_MAX_BREAKPOINTS 4

/* The caller keeps changes apart. A handler finds this as its event's context. */
struct ibudget_breakpoints {
	struct ibudget_kick *kick;
	/* In a trap: whether the thread may run on with no kick. May be NULL. */
	bool (*passes)(struct ibudget_breakpoints *bps, struct pt_regs *regs);
	u64 hits;
	bool own_reads; /* the module is at work in the thread, and may read what is watched */
	/* So many slots are on. Any others are *spare*, and cheap to use again. */
	unsigned int count;
	struct perf_event *slot[IBUDGET_MAX_BREAKPOINTS];
};

/* Where breakpoints are wanted. With @on_read, a site is a watchpoint on the kernel's accesses. */
struct ibudget_sites {
	unsigned int count; /* may be more than there is room for */
	struct ibudget_site {
		unsigned long address;
		perf_overflow_handler_t on_read;
	} at[IBUDGET_MAX_BREAKPOINTS];
};

void ibudget_sites_add(struct ibudget_sites *sites, unsigned long address,
		       perf_overflow_handler_t on_read);

bool ibudget_breakpoints_place(struct ibudget_breakpoints *bps, const struct ibudget_sites *sites);
bool ibudget_breakpoints_set(struct ibudget_breakpoints *bps, unsigned long pc);
void ibudget_breakpoints_clear(struct ibudget_breakpoints *bps);
void ibudget_breakpoints_trim(struct ibudget_breakpoints *bps, unsigned int keep);
void ibudget_breakpoints_free(struct ibudget_breakpoints *bps);

#endif
