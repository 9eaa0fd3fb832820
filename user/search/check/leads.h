/* SPDX-License-Identifier: GPL-2.0 */
/* The instructions of today's build that clues may stand for, and which threads get to them. */
#ifndef IBUDGET_SEARCH_CHECK_LEADS_H
#define IBUDGET_SEARCH_CHECK_LEADS_H

#include "race/sites.h"
#include "search/check/clues.h"
#include "symbols/cache.h"

#define MAX_LEADS 4096

/* The first two that have come to something. Start with it zeroed. */
struct visitors {
	unsigned int first, second;
};

/* A call, or an access that is not to a local variable, in the function of a clue. */
struct lead {
	uint64_t pc;
	uint32_t clues; /* a bit for each that is in this function */
	unsigned int module; /* a hash of its path: programs have code at the same addresses */
	struct sketch sketch;
	bool is_site;
	bool is_foreign; /* of an interpreter, or of the system: it runs whatever the user's code does */
	bool is_update; /* it loads and stores, and is not atomic */
	bool is_torn; /* its data has changed while a thread stood in front of it */
	struct visitors visitors;
};

/* It is plain data, which processes can share. Start with it zeroed. */
struct leads {
	uint32_t found; /* a bit for each clue whose function this build has */
	bool is_stale; /* a line that was written by hand has no code, so the source has changed */
	bool is_partial; /* there was no room for some */
	unsigned int count;
	struct lead at[MAX_LEADS];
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
bool leads_is_call(const struct symbols *symbols, uint64_t pc);

/* Of the instruction that a held thread is in front of. Its size is 0 if it has none. */
struct operand {
	uint64_t address;
	unsigned int size;
};

struct operand leads_operand(const struct symbols *symbols, const struct thread *thread);

/* Looks for the clues that have not been found yet, in what a process has loaded. */
void leads_find(struct leads *leads, const struct clues *clues, const struct symbols *symbols,
		const struct race_sites *sites);
/* These two are for a thread wherever it is. */
bool lead_has(const struct lead *lead, struct symbol_cache *cache, const struct thread *thread);
void leads_visit(struct leads *leads, struct symbol_cache *cache, const struct thread *thread);

#endif
