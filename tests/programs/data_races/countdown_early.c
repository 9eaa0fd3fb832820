// SPDX-License-Identifier: GPL-2.0
/*
 * Workers count down with acquire and release, and the last one adds up the results. Each counts
 * down before it has stored its own.
 */
#include "race.h"

static int remaining = 2;
static long results[2];

static bool is_last(void)
{
	return !__atomic_sub_fetch(&remaining, 1, __ATOMIC_ACQ_REL);
}

static void work(int self)
{
	bool should_add = !is_fixed && is_last();

	results[self] = 10 + self; /* RACE */
	if (is_fixed)
		should_add = is_last();
	if (should_add)
		keep(results[0] + results[1]); /* RACE */
}

static void work_as_first(void)
{
	work(0);
}

static void work_as_second(void)
{
	work(1);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(work_as_first, work_as_second);
	return 0;
}
