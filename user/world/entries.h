/* SPDX-License-Identifier: GPL-2.0 */
/* The calls of a thread that have brought input, as the file of inputs has them. */
#ifndef IBUDGET_WORLD_ENTRIES_H
#define IBUDGET_WORLD_ENTRIES_H

#include "call/buffers.h"
#include "format/journal.h"

/* Saved inputs depend on these numbers, and on the layout of an entry. */
enum entry_outcome {
	ENTRY_DONE,
	ENTRY_BLOCKS, /* the next entry says how that ends, unless it never has */
	ENTRY_CUT, /* by a signal or a timeout, and not by the outside world */
};

#define ENTRY_MINOR (1 << 0) /* a replay may do without it */
#define ENTRY_REAL (1 << 1) /* a replay makes the call too */
#define ENTRY_CLOEXEC (1 << 2) /* of the descriptor that it has made */
#define ENTRY_NAMED (1 << 3) /* a text follows */
#define ENTRY_ECHOES (1 << 4)

/* Then come any text, and its pieces: each a length of 32 bits and that many bytes. */
struct entry {
	uint16_t nr;
	uint8_t outcome; /* enum entry_outcome */
	uint8_t flags; /* ENTRY_* */
	int32_t fd; /* that the call is on, or -1 */
	uint32_t digest; /* of what else it was given */
	uint16_t channel; /* the kind of the one that it has made */
	uint16_t nr_pieces;
	int64_t result;
};

/* @spans have been cut, and are read from the thread. @name may be NULL. False past the limit. */
bool entry_put(struct journal *journal, const struct call *call, struct entry entry,
	       const char *name, const GArray *spans);
/* The next, but for its pieces. The caller frees @name, which may be NULL. False at the end. */
bool entry_get(struct journal *journal, const struct thread *thread, struct entry *entry,
	       char **name);
/* Stores its pieces, or with no @spans skips them. Returns false if they do not fit. */
bool entry_store(struct journal *journal, const struct call *call, const struct entry *entry,
		 const GArray *spans);

#endif
