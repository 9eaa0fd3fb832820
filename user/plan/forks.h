/* SPDX-License-Identifier: GPL-2.0 */
/* Where threads have gone on to from each access, by what they saw there. */
#ifndef IBUDGET_PLAN_FORKS_H
#define IBUDGET_PLAN_FORKS_H

#include "base/util.h"

#define FORK_SLOTS (1U << 14)

/* Each is a hash. */
struct sight {
	uint64_t site;
	uint64_t store; /* the site of the one that it has seen, or 0 */
	uint64_t value; /* as far as the sites of all stores so far can tell */
	uint64_t sequel; /* the site that the thread comes to next, or 0 */
};

/* Start with it zeroed. */
struct forks {
	uint64_t sequels[FORK_SLOTS]; /* a few bits for each */
};

void forks_learn(struct forks *forks, const struct sight *sight);
/* How likely is the sequel of @sight? It is only known to have followed another sight at that site. */
unsigned int forks_percent(const struct forks *forks, const struct sight *sight);

#endif
