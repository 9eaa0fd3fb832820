/* SPDX-License-Identifier: GPL-2.0 */
/* A *witness* is a schedule that ends with a meeting. This saves one, and says what it shows. */
#ifndef IBUDGET_HUNT_WITNESS_H
#define IBUDGET_HUNT_WITNESS_H

#include "hunt/meeting.h"
#include "race/pairs.h"
#include "search/search.h"

/* What comes of letting one of the two accesses go first. */
struct sequel {
	bool is_known;
	struct ending ending;
};

struct witness {
	char *path; /* NULL until it is saved */
	/* The address, variable, value and accesses, as docs/reference/json.md has them. */
	json_t *facts;
	enum nature nature;
	struct sequel sequels[2]; /* by the access that goes first */
	bool outputs_differ;
	bool is_void; /* the source code has no such store */
	struct schedule schedule;
};

/*
 * Runs up to @meeting again, in the search's spare worker. Returns false unless it has been written
 * down, and the replay of that has come to it too. Free the witness whatever this returns.
 */
bool witness_make(struct witness *witness, struct search *search, const struct pairs *pairs,
		  const struct meeting *meeting);
/* In STEM-N.sched, with the lowest N that is free. */
bool witness_save(struct witness *witness, const char *stem, GError **error);
void witness_free(struct witness *witness);

static inline bool witness_endings_differ(const struct witness *witness)
{
	const struct sequel *sequels = witness->sequels;

	return sequels[0].is_known && sequels[1].is_known &&
	       !ending_is(sequels[0].ending, sequels[1].ending);
}

/* An access that may be atomic is a race only if it matters. */
static inline bool witness_counts(const struct witness *witness)
{
	return witness->nature == NATURE_PLAIN || witness_endings_differ(witness);
}

#endif
