// SPDX-License-Identifier: GPL-2.0
/* Threads get the address of one variable on the stack, which is set anew for each of them. */
#include "race.h"

#define THREADS 2

static void *work(void *number)
{
	keep(*(long *)number); /* RACE */
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];
	long numbers[THREADS];

	configure(argc, argv);
	for (int i = 0; i < THREADS; i++) {
		long *number = &numbers[is_fixed ? i : 0];

		*number = i; /* RACE */
		if (pthread_create(&threads[i], NULL, work, number))
			abort();
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
