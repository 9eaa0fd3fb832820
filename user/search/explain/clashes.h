/* SPDX-License-Identifier: GPL-2.0 */
/* Picks the conflicting accesses that explain a pivot best, out of all that were seen around it. */
#ifndef IBUDGET_SEARCH_EXPLAIN_CLASHES_H
#define IBUDGET_SEARCH_EXPLAIN_CLASHES_H

#include "search/explain/contact.h"

enum phase {
	PHASE_BEFORE, /* the preempted thread's turn */
	PHASE_DURING, /* the others' */
	PHASE_AFTER, /* its next */
	PHASE_PENDING, /* what it would have done next, had it not been preempted */
};

struct sighted {
	struct contact contact;
	enum phase phase;
	uint64_t step;
	uint64_t identity; /* of its first byte, in any process */
	bool is_in_runtime; /* the C library, say */
};

/* Zeroed if there is none. */
struct clash {
	struct sighted own, other;
};

struct clashes {
	GArray *own;
	GHashTable *others; /* by word: the first access of each kind */
};

struct clashes clashes_new(void);
void clashes_free(struct clashes *clashes);
/* In the order of the run. */
void clashes_add(struct clashes *clashes, const struct sighted *access);
/*
 * For an access of the preempted thread's in @phase. @edge is the address at that end of the window,
 * or 0. A lock is picked only for want of anything else, unless it @blames_locks.
 */
struct clash clashes_pick(const struct clashes *clashes, enum phase phase, uint64_t edge,
			  bool blames_locks);

#endif
