// SPDX-License-Identifier: GPL-2.0
/*
 * A parallel loop looks for the highest value with no reduction.
 * ThreadSanitizer cannot judge this with libgomp, whose synchronization it does not see.
 *
 * BUILD: -fopenmp
 */
#include "race.h"

#define COUNT 16

/* If this were inlined, the load would move out of the loop and off its line. */
static __attribute__((noinline)) void raise_to(long *highest, long value)
{
	*highest = value > *highest ? value : *highest; /* RACE */
}

int main(int argc, char **argv)
{
	long highest = 0;

	configure(argc, argv);
	if (is_fixed) {
#pragma omp parallel for num_threads(2) schedule(static) reduction(max : highest)
		for (int i = 0; i < COUNT; i++)
			raise_to(&highest, i);
	} else {
#pragma omp parallel for num_threads(2) schedule(static)
		for (int i = 0; i < COUNT; i++)
			raise_to(&highest, i);
	}
	keep(highest);
	return 0;
}
