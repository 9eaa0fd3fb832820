// SPDX-License-Identifier: GPL-2.0
/* The result of a timed wait is not looked at: SIGABRT. */
#include <errno.h>
#include <semaphore.h>
#include <time.h>

#include "bug.h"

static sem_t done;
static volatile int result;

static void compute(void)
{
	result = 42;
	sem_post(&done);
}

static void collect(void)
{
	struct timespec deadline;

	do {
		clock_gettime(CLOCK_REALTIME, &deadline);
		deadline.tv_sec++;
	} while (sem_timedwait(&done, &deadline) && is_fixed);
	assert(result == 42);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	sem_init(&done, 0, 0);
	RUN(compute, collect);
	return 0;
}
