// SPDX-License-Identifier: GPL-2.0
/* spinners THREADS LAPS: each thread runs laps of arithmetic. With 0 laps, main does not wait. */
#include <pthread.h>

#include "check.h"

#define MAX_THREADS 200

static unsigned long laps;

static void *spin(void *unused)
{
	unsigned long value = 1, lap = laps;

	do {
		value = (value ^ value >> 7) + (value << 3) + lap;
		__asm__ volatile("" : "+r"(value));
	} while (--lap);
	return unused;
}

__attribute__((noinline)) void all_started(void)
{
	__asm__ volatile("");
}

int main(int argc, char **argv)
{
	pthread_t threads[MAX_THREADS];
	long count;

	CHECK_EQ(argc, 3);
	count = strtol(argv[1], NULL, 10);
	laps = strtoul(argv[2], NULL, 10);
	CHECK(count <= MAX_THREADS);
	for (long i = 0; i < count; i++)
		CHECK_EQ(pthread_create(&threads[i], NULL, spin, NULL), 0);
	all_started();
	for (long i = 0; laps && i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
