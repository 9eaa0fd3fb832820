// SPDX-License-Identifier: GPL-2.0
/*
 * A reader fills a cache from a store that a writer changes and then drops from the cache. It shows
 * in one order: the reader loads from the store, the writer stores and invalidates, and the reader
 * fills. The old value then stays in the cache: SIGABRT.
 */
#include <stdatomic.h>

#include "bugs/bug.h"

#define EMPTY 0

static atomic_int stored = 1, cached = EMPTY;

static int get(void)
{
	int value = cached;

	if (value == EMPTY) {
		lock_if_fixed();
		value = stored;
		cached = value;
		unlock_if_fixed();
	}
	return value;
}

static void read_value(void)
{
	get();
}

static void write_value(void)
{
	lock_if_fixed();
	stored = 2;
	cached = EMPTY;
	unlock_if_fixed();
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(read_value, write_value);
	assert(get() == 2);
	return 0;
}
