// SPDX-License-Identifier: GPL-2.0
/*
 * One thread changes a level in a critical section, and the other outside of it.
 * ThreadSanitizer cannot judge this with libgomp, whose synchronization it does not see.
 *
 * BUILD: -fopenmp
 */
#include "race.h"

static long level;

static void fill(void)
{
#pragma omp critical
	level += 5; /* RACE */
}

static void drain(void)
{
	if (!is_fixed) {
		level -= 3; /* RACE */
		return;
	}
#pragma omp critical
	level -= 3;
}

int main(int argc, char **argv)
{
	configure(argc, argv);
#pragma omp parallel for num_threads(2) schedule(static)
	for (int i = 0; i < 2; i++) {
		if (i)
			drain();
		else
			fill();
	}
	keep(level);
	return 0;
}
