// SPDX-License-Identifier: GPL-2.0
/* A static total is written under a mutex and read without it. */
#include "race.h"

static long total;

static void add(void)
{
	pthread_mutex_lock(&lock);
	total += 5; /* RACE */
	pthread_mutex_unlock(&lock);
}

static void report(void)
{
	lock_if_fixed();
	keep(total); /* RACE */
	unlock_if_fixed();
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(add, report);
	return 0;
}
