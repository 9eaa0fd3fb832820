// SPDX-License-Identifier: GPL-2.0
/*
 * One thread stores 7 over 3 and another loads it, with no debug information to say how. With
 * "picky", the program exits 1 if the load has come first.
 *
 * BUILD: -g0
 */
#include <pthread.h>
#include <string.h>

static volatile int word = 3;

static void *store(void *unused)
{
	word = 7;
	return unused;
}

static void *load(void *seen)
{
	*(int *)seen = word;
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t storer, loader;
	int seen;

	pthread_create(&storer, NULL, store, NULL);
	pthread_create(&loader, NULL, load, &seen);
	pthread_join(storer, NULL);
	pthread_join(loader, NULL);
	return argc > 1 && !strcmp(argv[1], "picky") && seen != 7;
}
