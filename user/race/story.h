/* SPDX-License-Identifier: GPL-2.0 */
/* The story of a profiled run: what its threads did to each other, in order. It is plain data. */
#ifndef IBUDGET_RACE_STORY_H
#define IBUDGET_RACE_STORY_H

#include "base/util.h"

#define MAX_DEEDS 8192
#define MAX_ACTORS 256 /* a story ends where a thread of this number begins */

enum deed_kind {
	/* @what is the pc of a site. */
	DEED_ARRIVE,
	DEED_ARRIVE_INSIDE, /* at an inner site of the call that it has arrived at */
	/* @what is a variable, as a number below MAX_DEEDS. */
	DEED_READ,
	DEED_WRITE,
	DEED_LOCK,
	DEED_UNLOCK,
	/* @what is a thread. */
	DEED_SPAWN,
	DEED_WAKE,
	DEED_WAKE_BY_EXIT,
	DEED_WAIT, /* @what is the index of the deed that ends it, or 0 if no thread does */
	DEED_YIELD,
};

struct deed {
	uint64_t what;
	uint16_t thread;
	uint8_t kind; /* enum deed_kind */
};

struct story {
	unsigned int count;
	struct deed at[MAX_DEEDS];
};

#endif
