// SPDX-License-Identifier: GPL-2.0
/*
 * Thirty threads each claim a place, and the thirteenth to arrive seals the first batch. It marks
 * the batch as sealed before it stores the summary that later arrivals read. It shows when one of
 * those runs between the two stores of the thirteenth: SIGSEGV.
 */
#include <stdatomic.h>

#include "crowd.h"

#define BATCH 13

static atomic_int arrivals;
static atomic_bool is_sealed;
static const int *_Atomic summary;

static void seal(void)
{
	static int size;

	size = BATCH;
	if (!is_fixed)
		is_sealed = true;
	summary = &size;
	if (is_fixed)
		is_sealed = true;
}

static void arrive(void)
{
	int place = ++arrivals;

	if (place == BATCH)
		seal();
	else if (place > BATCH && is_sealed)
		assert(*summary == BATCH);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	run_crowd(30, arrive, 0, arrive);
	return 0;
}
