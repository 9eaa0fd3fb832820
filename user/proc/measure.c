// SPDX-License-Identifier: GPL-2.0
#include "proc/measure.h"

uint64_t measure_between(struct measure_rule rule, const struct ibudget_event *earlier,
			 const struct ibudget_event *later)
{
	uint64_t calls = later->calls - earlier->calls;

	if (rule.clock == BY_BRANCHES)
		return INSTRUCTIONS_PER_BRANCH * (later->branches - earlier->branches) + calls;
	if (rule.clock == BY_NOTHING && (later->engine == IBUDGET_ENGINE_NONE || rule.skips_steps))
		return INSTRUCTIONS_PER_CALL * calls;
	return later->instructions - earlier->instructions;
}

static void lower(__u64 *limit, uint64_t now, uint64_t distance, uint64_t unit)
{
	*limit = MIN(*limit, plus(now, distance / unit + (distance % unit != 0)));
}

void measure_limit(struct measure_rule rule, const struct ibudget_event *latest, uint64_t distance,
		   struct ibudget_request *request)
{
	/* What is left of no limit is none either. */
	if (distance > INT64_MAX)
		return;
	if (rule.clock == BY_BRANCHES) {
		lower(&request->branches.count, latest->branches, distance,
		      INSTRUCTIONS_PER_BRANCH);
		lower(&request->calls, latest->calls, distance, 1);
	} else if (rule.clock == BY_NOTHING && request->engine == IBUDGET_ENGINE_NONE) {
		lower(&request->calls, latest->calls, distance, INSTRUCTIONS_PER_CALL);
	} else {
		lower(&request->count, latest->instructions, distance, 1);
	}
}
