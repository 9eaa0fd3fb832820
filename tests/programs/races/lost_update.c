// SPDX-License-Identifier: GPL-2.0
/* Two threads add to a tally with no lock, and one addition is lost: exit 1. */
#include <pthread.h>
#include <stdio.h>

volatile long tally;

__attribute__((noinline)) long twice(long value)
{
	return 2 * value;
}

static void *count_one(void *unused)
{
	long seen = tally;

	for (volatile int lap = 0; lap < 100; lap++)
		;
	tally = seen + twice(1) / 2;
	return unused;
}

int main(void)
{
	pthread_t threads[2];

	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, count_one, NULL);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	printf("tally %ld\n", tally);
	return tally != 2;
}
