/* SPDX-License-Identifier: GPL-2.0 */
/* Weighted counts of instructions by name. */
#ifndef IBUDGET_COUNT_HISTOGRAM_H
#define IBUDGET_COUNT_HISTOGRAM_H

#include "count/sampler.h"

/* Numbers for names, which several histograms can share. */
struct labels {
	GHashTable *numbers;
	GPtrArray *names;
};

/* Zero is an empty one. */
struct histogram {
	GArray *weights; /* by the number of a label */
	struct sample_sums sums;
};

struct histogram_row {
	const char *name;
	uint64_t weight;
	uint64_t count;
	double share;
	struct interval interval;
};

struct labels labels_new(void);

/* Never 0. */
unsigned int labels_number(struct labels *labels, const char *name);

void histogram_add(struct histogram *histogram, unsigned int label, const struct burst *burst);
/* The largest row comes first, and the counts add up to @instructions unless there is no row. */
GArray *histogram_rows(const struct histogram *histogram, const struct labels *labels,
		       uint64_t instructions);

#endif
