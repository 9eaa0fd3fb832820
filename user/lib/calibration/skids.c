// SPDX-License-Identifier: LGPL-2.1
#include <linux/ibudget_models.h>

#include "lib/calibration/skids.h"

/* Short, since a lost overflow looks like a period's worth of skid. */
#define FIRST_PERIOD 300
#define PERIOD_STEP 43
/* An overflow that is later than this was lost, which no margin makes up for. */
#define LOST_OVERFLOW 100000

/* Skid is a time, so it is longest where the most is counted in that time. */
static const struct workload *workload_for(const struct meter *meter, unsigned int sample)
{
	static const enum workload_kind kinds[] = { WORKLOAD_PLAIN, WORKLOAD_PLAIN,
						    WORKLOAD_INTERRUPTS, WORKLOAD_LOCKS };

	if (meter->branches)
		return &workloads[WORKLOAD_BRANCHES];
	return &workloads[kinds[sample % (sizeof(kinds) / sizeof(*kinds))]];
}

/* It sorts as it goes, since qsort() may allocate. */
bool skids_measure(struct skids *skids, const struct meter *meter)
{
	skids->lost = 0;
	for (unsigned int i = 0; i < skids->count; i++) {
		uint64_t period = FIRST_PERIOD + i % SKID_SAMPLES * PERIOD_STEP, skid;
		unsigned int place = i;

		for (int tries = 1; !meter_skid(meter, workload_for(meter, i), period, &skid);
		     tries++) {
			if (tries == METER_TRIES)
				return false;
		}
		for (; place && skids->samples[place - 1] > skid; place--)
			skids->samples[place] = skids->samples[place - 1];
		skids->samples[place] = skid;
		skids->lost += skid > LOST_OVERFLOW;
	}
	return true;
}

uint64_t skids_at(const struct skids *skids, double share)
{
	unsigned int came = skids->count - skids->lost;

	return came ? skids->samples[(unsigned int)(share * (came - 1))] : METER_MAX_SKID;
}

/* Room for an overflow to be forgotten at the end of its skid, and for the next one's skid. */
uint64_t skids_cover(const struct skids *skids)
{
	return skids->lost < skids->count ? 2 * skids_at(skids, 1) + IBUDGET_RETRY_PERIOD : 0;
}
