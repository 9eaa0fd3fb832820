// SPDX-License-Identifier: GPL-2.0
/* The consumer of a buffer of one slot posts that it is empty before it has read it. */
#include <semaphore.h>

#include "race.h"

#define ITEMS 3

static sem_t empty, full;
static long slot;

static void produce(void)
{
	for (int i = 1; i <= ITEMS; i++) {
		while (sem_wait(&empty))
			;
		slot = i; /* RACE */
		sem_post(&full);
	}
}

static void consume(void)
{
	for (int i = 1; i <= ITEMS; i++) {
		while (sem_wait(&full))
			;
		if (!is_fixed)
			sem_post(&empty);
		keep(slot); /* RACE */
		if (is_fixed)
			sem_post(&empty);
	}
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	sem_init(&empty, 0, 1);
	sem_init(&full, 0, 0);
	RUN(produce, consume);
	return 0;
}
