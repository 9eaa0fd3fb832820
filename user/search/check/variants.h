/* SPDX-License-Identifier: GPL-2.0 */
/* The schedules around the places of a saved failure, the likeliest first. */
#ifndef IBUDGET_SEARCH_CHECK_VARIANTS_H
#define IBUDGET_SEARCH_CHECK_VARIANTS_H

#include "search/check/guide.h"
#include "search/check/leads.h"

struct variants {
	const GArray *route;
	const struct clues *clues;
	const struct leads *leads; /* with their visitors */
	const struct race_sites *sites;
	/* Makes the run, and returns whether to go on. */
	bool (*run)(void *context, const struct tour *tour);
	void *context;
};

/* Returns whether it has got through them. */
bool variants_try(const struct variants *variants);

#endif
