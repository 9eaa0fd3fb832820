/* SPDX-License-Identifier: GPL-2.0 */
/* A thread's two counters, for all that happens to both alike. counter.c gives the contexts. */
#ifndef IBUDGET_CLOCKS_H
#define IBUDGET_CLOCKS_H

#include "clock/counter.h"

struct ibudget_clocks {
	struct ibudget_counter instructions;
	struct ibudget_counter branches;
};

static __always_inline void ibudget_clocks_each(struct ibudget_clocks *clocks,
						void (*act)(struct ibudget_counter *))
{
	act(&clocks->instructions);
	act(&clocks->branches);
}

/* Asks both, whatever the first says. */
static __always_inline bool ibudget_clocks_both(struct ibudget_clocks *clocks,
						bool (*test)(struct ibudget_counter *))
{
	bool first = test(&clocks->instructions);

	return test(&clocks->branches) && first;
}

static inline bool ibudget_clocks_are_running(const struct ibudget_clocks *clocks)
{
	return READ_ONCE(clocks->instructions.running) || READ_ONCE(clocks->branches.running);
}

#endif
