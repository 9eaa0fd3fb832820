// SPDX-License-Identifier: GPL-2.0
/* It exits with 1 if the third thread goes before the first, which takes no preemption. */
#include <pthread.h>
#include <stddef.h>

#define THREADS 3

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int places[THREADS], arrivals;

static void *arrive(void *place)
{
	pthread_mutex_lock(&lock);
	*(int *)place = arrivals++;
	pthread_mutex_unlock(&lock);
	return NULL;
}

int main(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, arrive, &places[i]);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return places[2] < places[0];
}
