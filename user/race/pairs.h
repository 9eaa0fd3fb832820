/* SPDX-License-Identifier: GPL-2.0 */
/* Pairs of spots that have conflicted in some run, and so may race. This is all plain data. */
#ifndef IBUDGET_RACE_PAIRS_H
#define IBUDGET_RACE_PAIRS_H

#include "race/spot.h"

#define MAX_SPOTS 4096
#define MAX_PAIRS 8192

/* One of the two accesses, as it was seen. */
struct side {
	unsigned int spot; /* its index */
	unsigned int thread;
	uint32_t arrival; /* the thread's at that spot, of those that were stepped */
};

struct pair {
	struct side sides[2]; /* the earlier first */
	uint64_t address;
	bool is_loose; /* nothing seemed to order the two */
};

struct pairs {
	unsigned int nr_spots, count;
	bool has_overflowed; /* so some are missing */
	struct race_spot spots[MAX_SPOTS];
	struct pair at[MAX_PAIRS];
};

void pairs_copy(struct pairs *to, const struct pairs *from);
/* These return an index, or -1 if there is no room. One that is known stays, unless it is now loose. */
int pairs_add_spot(struct pairs *pairs, const struct race_spot *spot);
int pairs_add(struct pairs *pairs, const struct pair *pair);
/* Of the pair of those spots in either order, or -1. */
int pairs_find(const struct pairs *pairs, unsigned int one, unsigned int other);
/* Plain if either access is, and atomic if both are. */
enum nature pairs_nature(const struct pairs *pairs, const struct pair *pair);

#endif
