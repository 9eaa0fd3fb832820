// SPDX-License-Identifier: GPL-2.0
/*
 * A loop with nowait fills an array that the next loop reads from the other end.
 * ThreadSanitizer cannot judge this with libgomp, whose synchronization it does not see.
 *
 * BUILD: -fopenmp
 */
#include "race.h"

#define COUNT 16

static long squares[COUNT];

static void wait_for_team(void)
{
#pragma omp barrier
}

int main(int argc, char **argv)
{
	configure(argc, argv);
#pragma omp parallel num_threads(2)
	{
#pragma omp for schedule(static) nowait
		for (int i = 0; i < COUNT; i++)
			squares[i] = i * i; /* RACE */
		if (is_fixed)
			wait_for_team();
#pragma omp for schedule(static)
		for (int i = 0; i < COUNT; i++)
			keep(squares[COUNT - 1 - i]); /* RACE */
	}
	return 0;
}
