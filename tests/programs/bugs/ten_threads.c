// SPDX-License-Identifier: GPL-2.0
/* A pool has room for nine users at once, and there are ten: SIGABRT. */
#include <semaphore.h>
#include <stdatomic.h>

#include "bug.h"

#define SEATS 9

static atomic_int seated;
static sem_t seats;

static void sit(void)
{
	if (is_fixed)
		sem_wait(&seats);
	if (++seated > SEATS)
		abort();
	seated--;
	if (is_fixed)
		sem_post(&seats);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	sem_init(&seats, 0, SEATS);
	RUN(sit, sit, sit, sit, sit, sit, sit, sit, sit, sit);
	return 0;
}
