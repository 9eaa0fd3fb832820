// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "base/random.h"
#include "count/sampler.h"

/* Enough to narrow a share down to far less than one instruction of any run. */
#define BISECTIONS 80

/*
 * The length of a run is not known beforehand. Strata of this many times the count to the power
 * of 2/3 give a run of N instructions 3/8 of the cube root of N samples: a longer one is both
 * measured better and slowed less.
 */
#define GROWTH 8

#define MIN_MARGIN 64
/* The margin forgets a long skid over about this many samples. */
#define MARGIN_MEMORY 128

struct sampler sampler_start(const struct sampling *sampling, unsigned int thread)
{
	uint64_t state = sampling->seed;

	state = random_next(&state) + thread;
	return (struct sampler){ .sampling = sampling, .state = random_next(&state) };
}

struct burst sampler_next(struct sampler *sampler)
{
	uint64_t root = (uint64_t)cbrt((double)sampler->covered);
	uint64_t length = sampler->sampling->period ?: GROWTH * root * root;
	struct burst burst = { .weight = length / SAMPLE_BURST ?: 1 };

	burst.start = sampler->covered + random_below(&sampler->state, burst.weight) * SAMPLE_BURST;
	sampler->covered += burst.weight * SAMPLE_BURST;
	return burst;
}

uint64_t sample_margin(uint64_t margin, uint64_t skid)
{
	uint64_t needed = MIN_MARGIN + 2 * skid, kept = margin - margin / MARGIN_MEMORY;

	return needed > kept ? needed : kept;
}

double sample_late_share(const struct sample_sums *sums)
{
	return sums->weight ? (double)sums->late_weight / (double)sums->weight : 0;
}

static double divergence(double seen, double truth)
{
	return seen > 0 ? seen * log(seen / truth) : 0;
}

/*
 * A row may miss with a chance in proportion to its true share. Those add up to 1, so all rows hold
 * at once, however many rare ones there are for a sample to hit by luck.
 */
static bool is_plausible(double samples, double seen, double truth)
{
	double distance = samples * (divergence(seen, truth) + divergence(1 - seen, 1 - truth));

	return erfc(sqrt(fmax(0, distance))) >= (1 - SAMPLE_CONFIDENCE) * truth;
}

/*
 * The last plausible share on the way to @limit, which is 0 or 1. With one sample given away, the
 * likelihood ratio bounds a binomial's tail (Zubkov and Serov, 2013).
 */
static double bound(double samples, double share, double limit)
{
	double seen = share + (limit ? 1 : -1) / samples, inside = seen;

	if (seen <= 0 || seen >= 1)
		return limit;
	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (inside + limit) / 2;

		if (is_plausible(samples, seen, middle))
			inside = middle;
		else
			limit = middle;
	}
	return limit;
}

/*
 * Unequal weights make for fewer samples, by Kish's formula. A burst passes for one sample, as if
 * its instructions were all alike, which is the worst case.
 */
struct interval sample_interval(const struct sample_sums *sums, double share)
{
	double weight = (double)sums->weight;
	double samples = weight * weight / (sums->squares * SAMPLE_BURST);
	double late = sample_late_share(sums);

	return (struct interval){ fmax(0, bound(samples, share, 0) - late),
				  fmin(1, bound(samples, share, 1) + late) };
}
