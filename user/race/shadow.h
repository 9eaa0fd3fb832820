/* SPDX-License-Identifier: GPL-2.0 */
/* The latest accesses to each word, and which arrival at which code made them. Its size is fixed. */
#ifndef IBUDGET_RACE_SHADOW_H
#define IBUDGET_RACE_SHADOW_H

#include "base/util.h"

struct imprint {
	uint32_t thread;
	uint32_t time; /* the thread's own */
	uint32_t arrival; /* the thread's at that code, from 1 */
	uint16_t code; /* for the caller */
	uint8_t bytes; /* a bit for each of the word's */
	bool writes : 1;
	bool is_bulk : 1; /* it gives way to any other word */
};

struct shadow {
	/* Gets each two of different threads, of which one writes; and how far into @later they meet. */
	void (*found)(void *context, const struct imprint *earlier, const struct imprint *later,
		      uint64_t offset);
	void *context;
	struct shade *shades; /* NULL at first; the caller frees it */
	uint64_t new_words; /* so far */
};

/* @identity is that of the first byte, as layout_identity() gives it. */
void shadow_touch(struct shadow *shadow, uint64_t identity, uint64_t size, struct imprint imprint);

#endif
