// SPDX-License-Identifier: GPL-2.0
/*
 * PCT (Burckhardt et al., ASPLOS 2010): threads keep the priorities that they are born with, but for
 * a few random counts at which they drop. So no bug depends on a profile having seen it.
 */
#include "base/random.h"
#include "plan/kind_counts.h"

static void stop(struct contest *contest __always_unused, struct contender *mover, enum stop stop)
{
	if (stop == STOP_BIRTH)
		contender_draw(mover, BAND_NORMAL);
}

const struct plan_kind plan_counts = { sizeof(struct contest), .stop = stop };

struct drops drops_choose(const uint64_t *first, const uint64_t *last, unsigned int count,
			  uint64_t total, uint64_t *random)
{
	struct drops drops = { 0 };

	for (uint64_t i = total ? 1 + random_below(random, MAX_DROPS) : 0; i--;) {
		uint64_t moment = random_below(random, total);

		for (unsigned int thread = 1; thread < count; thread++) {
			uint64_t length = last[thread] - first[thread];

			if (moment < length) {
				drops.at[i] = (struct drop){ thread, first[thread] + moment + 1 };
				break;
			}
			moment -= length;
		}
	}
	return drops;
}

uint64_t drops_next(const struct drops *drops, unsigned int thread, uint64_t count)
{
	uint64_t next = UINT64_MAX;

	for (const struct drop *drop = drops->at; drop < drops->at + MAX_DROPS; drop++) {
		if (drop->thread == thread && drop->count > count)
			next = MIN(next, drop->count);
	}
	return next;
}
