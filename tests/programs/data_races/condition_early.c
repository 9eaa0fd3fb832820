// SPDX-License-Identifier: GPL-2.0
/* A result is stored after the condition variable has announced it. */
#include "race.h"

static pthread_cond_t finished = PTHREAD_COND_INITIALIZER;
static bool is_done;
static long result;

static void announce(void)
{
	pthread_mutex_lock(&lock);
	is_done = true;
	pthread_cond_signal(&finished);
	pthread_mutex_unlock(&lock);
}

static void compute(void)
{
	if (!is_fixed)
		announce();
	result = 42; /* RACE */
	if (is_fixed)
		announce();
}

static void await(void)
{
	pthread_mutex_lock(&lock);
	while (!is_done)
		pthread_cond_wait(&finished, &lock);
	pthread_mutex_unlock(&lock);
	keep(result); /* RACE */
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(await, compute);
	return 0;
}
