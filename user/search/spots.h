/* SPDX-License-Identifier: GPL-2.0 */
/* The instructions of today's build that clues may stand for, and which threads get to them. */
#ifndef IBUDGET_SEARCH_SPOTS_H
#define IBUDGET_SEARCH_SPOTS_H

#include "race/sites.h"
#include "search/clues.h"
#include "symbols/cache.h"

#define MAX_SPOTS 4096

/* The first two that have come to something. Start with it zeroed. */
struct visitors {
	unsigned int first, second;
};

/* A call, or an access that is not to a local variable, in the function of a clue. */
struct spot {
	uint64_t pc;
	uint32_t clues; /* a bit for each that is in this function */
	unsigned int module; /* a hash of its path: programs have code at the same addresses */
	struct sketch sketch;
	bool is_site;
	struct visitors visitors;
};

/* It is plain data, which processes can share. Start with it zeroed. */
struct spots {
	uint32_t found; /* a bit for each clue whose function this build has */
	bool is_partial; /* there was no room for some */
	unsigned int count;
	struct spot at[MAX_SPOTS];
};

void visitors_add(struct visitors *visitors, unsigned int thread);
void visitors_join(struct visitors *visitors, struct visitors more);

static inline unsigned int visitors_count(struct visitors visitors)
{
	return !!visitors.first + !!visitors.second;
}

/* Fills in the use and the variable of the instruction that a held thread is in front of. */
void sketch_access(struct sketch *sketch, const struct symbols *symbols,
		   const struct thread *thread);
bool spots_is_call(const struct symbols *symbols, uint64_t pc);

/* Looks for the clues that have not been found yet, in what a process has loaded. */
void spots_find(struct spots *spots, const struct clues *clues, const struct symbols *symbols,
		const struct race_sites *sites);
/* For a held thread, wherever it is. */
void spots_visit(struct spots *spots, struct symbol_cache *cache, const struct thread *thread);

#endif
