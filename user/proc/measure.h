/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread's *count*, by which turns are cut and time is owed. By the clock of instructions it is
 * their number. Any other clock has a guess at that, which is the same in each run that goes alike.
 */
#ifndef IBUDGET_PROC_MEASURE_H
#define IBUDGET_PROC_MEASURE_H

#include <ibudget.h>

#include "base/clock.h"
#include "base/util.h"

#define INSTRUCTIONS_PER_BRANCH 6
#define INSTRUCTIONS_PER_CALL 1000

struct measure_rule {
	enum clock_kind clock; /* BY_DEFAULT is by instructions */
	bool skips_steps; /* those that are now being taken may not be in another run */
};

static inline bool measure_is_of_instructions(struct measure_rule rule)
{
	return rule.clock == BY_DEFAULT || rule.clock == BY_INSTRUCTIONS;
}

/* What a thread has added between two of its events. */
uint64_t measure_between(struct measure_rule rule, const struct ibudget_event *earlier,
			 const struct ibudget_event *later);
/* Has @request, whose engine is set, stop the thread once it has added @distance since @latest. */
void measure_limit(struct measure_rule rule, const struct ibudget_event *latest, uint64_t distance,
		   struct ibudget_request *request);

#endif
