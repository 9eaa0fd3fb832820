/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding accesses of two threads to the same bytes, of which one writes. Locks do not excuse
 * them, since the order of two critical sections may be the bug. Creating and joining a thread do.
 * The memory of past accesses has a fixed size.
 */
#ifndef IBUDGET_RACE_CONFLICTS_H
#define IBUDGET_RACE_CONFLICTS_H

#include "proc/tree.h"

struct touch {
	uint32_t time; /* by the tree's @sequence */
	uint32_t thread;
	uint16_t site; /* for the caller */
	uint8_t bytes; /* a bit for each of the word's */
	bool writes : 1;
	bool is_static : 1; /* by its instruction */
	bool is_atomic : 1;
	/* The C library's own, as a thread ends. It conflicts with none, but a join will touch it too. */
	bool is_parting : 1;
	uint16_t inner; /* the same, for a plain access in the C library; or 0 */
};

struct conflicts {
	const struct tree *tree;
	/* Gets both sites of each conflict, and the number of the word that it is over. */
	void (*found)(void *context, uint16_t site, uint64_t word);
	void *context;
	struct cell *cells; /* NULL at first; the caller frees it */
	/* Gets the touches of each conflict too, both ways round. May be NULL. */
	void (*pair)(void *context, const struct touch *one, const struct touch *other,
		     uint64_t word);
	struct bitset
		unjoined; /* threads that have parted; the caller frees it, and may do so early */
};

/* @identity is that of the first byte, as layout_identity() gives it. */
void conflicts_touch(struct conflicts *conflicts, uint64_t identity, unsigned int size,
		     struct touch touch);

#endif
