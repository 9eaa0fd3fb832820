// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "random.h"
#include "sampler.h"

/* The normal distribution's quantile for SAMPLE_CONFIDENCE, on both sides. */
#define Z 1.959964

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

	burst.start = sampler->covered + random_next(&sampler->state) % burst.weight * SAMPLE_BURST;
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

/*
 * Wilson's interval, with Kish's effective number of samples for unequal weights. A burst passes
 * for one sample, as if its instructions were all alike, which is the worst case: so the interval
 * is too wide for most programs, and too narrow for none.
 */
struct interval sample_interval(const struct sample_sums *sums, double share)
{
	double weight = (double)sums->weight;
	double samples = weight * weight / (sums->squares * SAMPLE_BURST);
	double pull = Z * Z / samples;
	double centre = (share + pull / 2) / (1 + pull);
	double reach = sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull) +
		       sample_late_share(sums);

	return (struct interval){ fmin(share, fmax(0, centre - reach)),
				  fmax(share, fmin(1, centre + reach)) };
}
