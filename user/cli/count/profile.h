/* SPDX-License-Identifier: GPL-2.0 */
/* Weighted counts of instructions by name, and the tables that they make. */
#ifndef IBUDGET_CLI_PROFILE_H
#define IBUDGET_CLI_PROFILE_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "sampler.h"

/* There is one for each name, which lasts as long as the tool runs. */
struct label {
	size_t number;
	char *name;
};

/* Zero is an empty one. */
struct profile {
	uint64_t *weights; /* by label number */
	size_t nr_labels;
	struct sample_sums sums;
};

struct table_style {
	const char *heading; /* of the names */
	bool sampled;
	bool bars;
};

struct label *label_of(const char *name);
void profile_add(struct profile *profile, const struct label *label, const struct burst *burst);

/* The largest row comes first, and the counts add up to @instructions unless there is no row. */
json_t *json_profile_rows(const struct profile *profile, uint64_t instructions, bool sampled);
void profile_report(const struct profile *profile, uint64_t instructions,
		    const struct table_style *style);

#endif
