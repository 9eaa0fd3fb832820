/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which instructions to sample, and what the samples say.
 *
 * A thread's count is cut into strata, and each stratum into bursts of SAMPLE_BURST instructions.
 * One burst of each stratum is drawn, and stands for all of them. Nothing that the program does
 * has a say in the draw, so the weighted counts are unbiased.
 */
#ifndef IBUDGET_CLI_SAMPLER_H
#define IBUDGET_CLI_SAMPLER_H

#include <stdint.h>

#define SAMPLE_BURST 128
#define SAMPLE_CONFIDENCE 0.95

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
};

struct interval {
	double low;
	double high;
};

struct sampler sampler_start(const struct sampling *sampling, unsigned int thread);
struct burst sampler_next(struct sampler *sampler);

/*
 * Where the true share lies. @weights is the sum of the weights of all sampled instructions, and
 * @squares that of their squares.
 */
struct interval sample_interval(double share, double weights, double squares);

#endif
