/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which instructions to sample, and what the samples say.
 *
 * A thread's count is cut into strata, and each stratum into bursts of SAMPLE_BURST instructions.
 * One burst of each stratum is drawn, and stands for all of them. Nothing that the program does
 * has a say in the draw, so the weighted counts are unbiased.
 *
 * Nearly all the cost of a sample is the stepped tail in front of it, so that is kept as short as
 * the skids so far allow. A burst that is entered late for it is the one source of bias, and the
 * intervals allow for the worst that such bursts can do.
 */
#ifndef IBUDGET_COUNT_SAMPLER_H
#define IBUDGET_COUNT_SAMPLER_H

#include "base/util.h"

#define SAMPLE_BURST 128
#define SAMPLE_CONFIDENCE 0.95
/* More weight than this in late bursts is worth a warning. */
#define SAMPLE_MAX_LATE_SHARE 0.05

struct sampling {
	uint64_t seed;
	uint64_t period; /* the length of a stratum, or 0 for one that grows with the count */
};

/* One thread's draws. */
struct sampler {
	const struct sampling *sampling;
	uint64_t state;
	uint64_t covered; /* the start of the next stratum */
};

struct burst {
	uint64_t start;
	uint64_t weight; /* the number of bursts in its stratum */
	bool late;
};

/* Sums over sampled instructions. */
struct sample_sums {
	uint64_t visits;
	uint64_t weight;
	uint64_t late_weight;
	double squares; /* of the weights */
};

struct interval {
	double low;
	double high;
};

struct sampler sampler_start(const struct sampling *sampling, unsigned int thread);
struct burst sampler_next(struct sampler *sampler);

/* The margin for the next sample, after one with @margin (0 at first) met this @skid. */
uint64_t sample_margin(uint64_t margin, uint64_t skid);

static inline void sample_add(struct sample_sums *sums, const struct burst *burst)
{
	sums->visits++;
	sums->weight += burst->weight;
	sums->late_weight += burst->late ? burst->weight : 0;
	sums->squares += (double)burst->weight * (double)burst->weight;
}

double sample_late_share(const struct sample_sums *sums);
/* Where the true share lies, if @share of the weight was seen. The confidence is for all rows. */
struct interval sample_interval(const struct sample_sums *sums, double share);

#endif
