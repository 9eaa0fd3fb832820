// SPDX-License-Identifier: GPL-2.0
/* The tutorial's test, which passes nearly every time. Build it with -DFIXED to take the lock. */
#include <assert.h>
#include <pthread.h>

static volatile int balance = 100;

static void withdraw(void)
{
	if (balance >= 100)
		balance -= 100;
}

static void *customer(void *lock)
{
#ifdef FIXED
	pthread_mutex_lock(lock);
	withdraw();
	pthread_mutex_unlock(lock);
#else
	withdraw();
#endif
	return NULL;
}

int main(void)
{
	pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	pthread_t first, second;

	pthread_create(&first, NULL, customer, &lock);
	pthread_create(&second, NULL, customer, &lock);
	pthread_join(first, NULL);
	pthread_join(second, NULL);
	assert(balance == 0);
	return 0;
}
