// SPDX-License-Identifier: GPL-2.0
/* One of two users of a setting reads it without calling pthread_once() first. */
#include "race.h"

static pthread_once_t once = PTHREAD_ONCE_INIT;
static long block_size;

static void initialize(void)
{
	block_size = 4096; /* RACE */
}

static void allocate(void)
{
	pthread_once(&once, initialize);
	keep(block_size);
}

static void report(void)
{
	if (is_fixed)
		pthread_once(&once, initialize);
	keep(block_size); /* RACE */
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(allocate, report);
	return 0;
}
