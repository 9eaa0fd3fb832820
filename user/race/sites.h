/* SPDX-License-Identifier: GPL-2.0 */
/* Sites: the instructions in front of which a preemption is likely to matter. */
#ifndef IBUDGET_RACE_SITES_H
#define IBUDGET_RACE_SITES_H

#include "base/util.h"

#define MAX_SITES 4096
#define NR_RANKS 4

/* An access that conflicts with another thread's, or the call to the C library that makes one. */
struct race_site {
	uint64_t pc;
	uint64_t address; /* that was fought over; 0 for a system call */
	uint64_t words; /* a bit for each that was, by a hash: rival sites have one in common */
	uint64_t hits; /* seen in one run */
	/*
	 * How much it looks like a race. A plain access or an update under no lock has 1, one more
	 * if it is to static data, and one more for an update: a store to what was just loaded.
	 */
	unsigned int rank;
	bool writes;
	bool is_inner; /* in the C library, in a function that does not synchronise */
};

struct race_sites {
	unsigned int count;
	struct race_site at[MAX_SITES];
};

static inline const struct race_site *race_sites_find(const struct race_sites *sites, uint64_t pc)
{
	for (unsigned int i = 0; i < sites->count; i++) {
		if (sites->at[i].pc == pc)
			return &sites->at[i];
	}
	return NULL;
}

/* One that is known keeps its rank and its address, and gains the new rivals. */
static inline void race_sites_add(struct race_sites *sites, struct race_site site)
{
	struct race_site *known = (struct race_site *)race_sites_find(sites, site.pc);

	if (known) {
		known->words |= site.words;
		known->writes |= site.writes;
	} else if (sites->count < MAX_SITES) {
		sites->at[sites->count++] = site;
	}
}

#endif
