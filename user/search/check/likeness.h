/* SPDX-License-Identifier: GPL-2.0 */
/* Which leads a clue stands for, and whether the code that raced still runs. */
#ifndef IBUDGET_SEARCH_CHECK_LIKENESS_H
#define IBUDGET_SEARCH_CHECK_LIKENESS_H

#include "search/check/leads.h"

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
	const struct lead *lead; /* that it stands for today, or NULL */
};

/* For each lead: how close it is to any of the clues that have a bit in @chosen. */
void likeness_rate(const struct clues *clues, uint32_t chosen, const struct leads *leads,
		   enum likeness ratings[MAX_LEADS]);
/* NULL, or a lead that is torn: with @is_sure, one that stands for a clue that wrote. */
const struct lead *likeness_torn(const struct clues *clues, const struct leads *leads,
				 bool is_sure);
/* By the visits so far. */
struct match likeness_match(const struct clues *clues, unsigned int index,
			    const struct leads *leads);

#endif
