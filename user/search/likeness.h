/* SPDX-License-Identifier: GPL-2.0 */
/* Which spots a clue stands for, and whether the code that raced still runs. */
#ifndef IBUDGET_SEARCH_LIKENESS_H
#define IBUDGET_SEARCH_LIKENESS_H

#include "search/spots.h"

/* From the closest on. */
enum likeness {
	LIKE_ACCESS, /* the same line does the same to the same variable */
	LIKE_USE, /* or to data that has no name */
	LIKE_CALL, /* or makes a call, which may do that */
	LIKE_HEIR, /* a new line of the function does it */
	LIKE_LINE,
	LIKE_FUNCTION,
	LIKE_NOTHING,
};

enum standing {
	STANDING_REACHED,
	STANDING_GONE, /* this build has no such code */
	STANDING_UNREACHED,
	STANDING_ALONE, /* one thread gets there, where there were more */
};

struct match {
	enum standing standing;
	struct visitors visitors;
	const struct spot *spot; /* that it stands for today, or NULL */
};

/* Fills in one for each spot. */
void likeness_rate(const struct clues *clues, unsigned int index, const struct spots *spots,
		   enum likeness *ratings);
/* By the visits so far. */
struct match likeness_match(const struct clues *clues, unsigned int index,
			    const struct spots *spots);

#endif
