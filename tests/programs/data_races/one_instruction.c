// SPDX-License-Identifier: GPL-2.0
/*
 * Two threads increment a counter. On x86-64 that is one instruction, which only the twin locks, so
 * no switch of threads can lose a count.
 */
#include "race.h"

static long hits;

static __attribute__((noinline)) void count(long *counter)
{
	if (is_fixed)
		__atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
	else
		++*counter; /* RACE */
}

static void work(void)
{
	for (int i = 0; i < 10; i++)
		count(&hits);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(work, work);
	keep(hits);
	return 0;
}
