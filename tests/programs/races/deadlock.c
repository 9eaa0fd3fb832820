// SPDX-License-Identifier: GPL-2.0
/* Two threads take two locks in opposite orders: deadlock. */
#include <pthread.h>

static pthread_mutex_t forks[2] = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER };

static void *dine(void *first)
{
	pthread_mutex_t *second = first == forks ? forks + 1 : forks;

	pthread_mutex_lock(first);
	pthread_mutex_lock(second);
	pthread_mutex_unlock(second);
	pthread_mutex_unlock(first);
	return NULL;
}

int main(void)
{
	pthread_t left, right;

	pthread_create(&left, NULL, dine, forks);
	pthread_create(&right, NULL, dine, forks + 1);
	pthread_join(left, NULL);
	pthread_join(right, NULL);
	return 0;
}
