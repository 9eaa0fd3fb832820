// SPDX-License-Identifier: GPL-2.0
/* No bug: a relay under a mutex and a condition variable, and a wait that makes no system call. */
#include <pthread.h>
#include <stdatomic.h>

#define LEGS 6

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t passed = PTHREAD_COND_INITIALIZER;
static int legs_run;
static atomic_int finishers;

static void *run_legs(void *first_leg)
{
	for (int leg = *(int *)first_leg; leg < LEGS; leg += 2) {
		pthread_mutex_lock(&lock);
		while (legs_run != leg)
			pthread_cond_wait(&passed, &lock);
		legs_run++;
		pthread_cond_broadcast(&passed);
		pthread_mutex_unlock(&lock);
	}
	finishers++;
	return NULL;
}

int main(void)
{
	static int first_legs[] = { 0, 1 };
	pthread_t threads[2];
	int seen;

	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, run_legs, &first_legs[i]);
	while (finishers != 2)
		;
	seen = legs_run;
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	return seen != LEGS;
}
