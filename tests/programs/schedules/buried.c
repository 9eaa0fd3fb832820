// SPDX-License-Identifier: GPL-2.0
/*
 * A race as a real program hides it: behind a long call, on a path that the first lap does not take,
 * and among hundreds of branches and of accesses to a buffer that is handed over correctly. It exits
 * with 1 if an update is lost.
 */
#include <pthread.h>
#include <stdlib.h>

#define BLOCKS 4
#define LAPS 100000
#define WORDS 256

static pthread_barrier_t filled;
static volatile long total;

static __attribute__((noipa)) long compute(void)
{
	for (volatile long lap = LAPS; lap > 0; lap = lap - 1)
		;
	return 1;
}

static __attribute__((noipa)) void inspect(volatile long *input)
{
#pragma GCC unroll 256
	for (int i = 0; i < WORDS; i++) {
		if (input[i] < 0 || input[i] > WORDS)
			abort();
	}
}

static void *work(void *input)
{
	pthread_barrier_wait(&filled);
	for (volatile int block = 0; block <= BLOCKS; block = block + 1) {
		long size = compute();

		if (block)
			total = total + size;
		inspect(input);
	}
	return NULL;
}

int main(void)
{
	long *input = calloc(WORDS, sizeof(*input));
	pthread_t threads[2];

	pthread_barrier_init(&filled, NULL, 3);
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, work, input);
	for (int i = 0; i < WORDS; i++)
		input[i] = 1;
	pthread_barrier_wait(&filled);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	free(input);
	return total != 2L * BLOCKS;
}
