// SPDX-License-Identifier: GPL-2.0
/* After many turns, a crowd waits for a lock whose holder waits for one of them: deadlock. */
#include <pthread.h>
#include <sched.h>

#define CROWD 20
#define LAPS 12

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;

static void *queue_up(void *unused)
{
	for (int lap = 0; lap < LAPS; lap++)
		sched_yield();
	pthread_mutex_lock(&gate);
	return unused;
}

int main(void)
{
	pthread_t thread;

	pthread_mutex_lock(&gate);
	for (int i = 0; i < CROWD; i++)
		pthread_create(&thread, NULL, queue_up, NULL);
	return pthread_join(thread, NULL);
}
