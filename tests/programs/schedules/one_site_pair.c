// SPDX-License-Identifier: GPL-2.0
/*
 * One store and one load conflict. The thread that stores then reads the word in 40 places, and the
 * one that loads is the last alive.
 */
#include <pthread.h>

static volatile long word;

static void *store_and_reread(void *unused)
{
	word = 1;
#pragma GCC unroll 40
	for (int i = 0; i < 40; i++)
		(void)word;
	return unused;
}

static void *load(void *unused)
{
	(void)word;
	return unused;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, store_and_reread, NULL);
	pthread_create(&thread, NULL, load, NULL);
	pthread_exit(NULL);
}
