// SPDX-License-Identifier: GPL-2.0
/* Each round begins with a barrier, but has none between reading one cell and writing the other. */
#include "race.h"

#define ROUNDS 3

static pthread_barrier_t barrier;
static long cells[2];

static void iterate(int self)
{
	for (int round = 0; round < ROUNDS; round++) {
		long neighbor;

		pthread_barrier_wait(&barrier);
		neighbor = cells[!self]; /* RACE */
		if (is_fixed)
			pthread_barrier_wait(&barrier);
		cells[self] = neighbor + 1; /* RACE */
	}
}

static void iterate_left(void)
{
	iterate(0);
}

static void iterate_right(void)
{
	iterate(1);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	pthread_barrier_init(&barrier, NULL, 2);
	RUN(iterate_left, iterate_right);
	return 0;
}
