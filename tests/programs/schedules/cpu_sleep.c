// SPDX-License-Identifier: GPL-2.0
/* Sleeps twice by its CPU clock while a thread spins, and prints the milliseconds on that clock. */
#include <stdatomic.h>

#include "workload.h"

#define MILLISECOND 1000000L
#define LENGTH (20 * MILLISECOND)

static atomic_int is_over;

static void *spin(void *unused)
{
	while (!is_over)
		;
	return unused;
}

static long used(void)
{
	struct timespec time;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
	return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

int main(void)
{
	long start = used(), middle, end;
	struct timespec time = { 0, LENGTH };
	pthread_t spinner;

	if (clock_nanosleep(CLOCK_PROCESS_CPUTIME_ID, TIMER_ABSTIME, &(struct timespec){ 0 }, NULL))
		return 1;
	pthread_create(&spinner, NULL, spin, NULL);
	if (clock_nanosleep(CLOCK_PROCESS_CPUTIME_ID, 0, &time, NULL))
		return 2;
	middle = used();
	end = middle + LENGTH;
	time = (struct timespec){ end / (1000 * MILLISECOND), end % (1000 * MILLISECOND) };
	if (clock_nanosleep(CLOCK_PROCESS_CPUTIME_ID, TIMER_ABSTIME, &time, NULL))
		return 3;
	printf("%ld %ld\n", (middle - start) / MILLISECOND, (used() - middle) / MILLISECOND);
	is_over = 1;
	return pthread_join(spinner, NULL);
}
