/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Notes of all that the threads of a run do, up to a fixed number. Only at its end is it known which
 * instructions are sites and which words are locks, and then the notes are boiled down to a story.
 */
#ifndef IBUDGET_RACE_DIARY_H
#define IBUDGET_RACE_DIARY_H

#include "proc/tree.h"
#include "race/sites.h"
#include "race/story.h"

/* What an access of the C library may do to a lock. */
enum grip {
	GRIP_NONE,
	GRIP_TAKES,
	GRIP_OTHER, /* any other atomic instruction */
};

/* As a deed, but of any instruction and any address. No note locks or unlocks. */
struct note {
	uint64_t what;
	uint16_t thread;
	uint8_t kind; /* enum deed_kind */
	uint8_t size; /* of an access */
	uint8_t grip; /* enum grip */
	uint8_t offset; /* into the first argument of the call, if it is near; or 0 */
	bool is_direct; /* the site makes the access itself, and is no call */
};

struct diary {
	GArray *notes;
	unsigned int room;
	struct bitset waiting; /* as far as the notes go */
	unsigned int nr_threads; /* likewise */
};

struct diary diary_new(unsigned int room);
void diary_free(struct diary *diary);
void diary_add(struct diary *diary, struct note note);
/* Notes who has been created or woken, and whether @mover now waits. NULL if no thread has run. */
void diary_follow(struct diary *diary, const struct tree *tree, const struct thread *mover);
/* Uses the notes up. The sites are those of both sets. */
void diary_tell(struct diary *diary, const struct race_sites *found, const struct race_sites *known,
		struct story *story);

#endif
