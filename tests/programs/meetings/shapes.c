// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: shapes NAME
 * Each shape has one race, between the lines that are marked with its name.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define CELLS 600
#define LAPS 3000000

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile long word, cells[2 * CELLS], *block;
static volatile int is_taken;

static void *store(void *unused)
{
	word = 1; /* nap */
	return unused;
}

static void *nap(void *unused)
{
	sleep(1);
	printf("%ld\n", word); /* nap */
	return unused;
}

static void *fill_low(void *unused)
{
	for (int i = 0; i <= CELLS; i++)
		cells[i] = 1; /* edge */
	return unused;
}

static void *fill_high(void *unused)
{
	for (int i = 2 * CELLS - 1; i >= CELLS; i--)
		cells[i] = 2; /* edge */
	return unused;
}

static void *use(void *unused)
{
	block[5] = 1; /* free */
	return unused;
}

static void *release(void *unused)
{
	free((void *)block); /* free */
	return unused;
}

/* In the plain schedule the lock orders the two, though it guards neither. */
static void *store_and_lock(void *unused)
{
	word = 2; /* lucky */
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
	return unused;
}

static void *lock_and_store(void *unused)
{
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
	word = 3; /* lucky */
	return unused;
}

static void *compute(void *unused)
{
	for (volatile long lap = 0; lap < LAPS; lap = lap + 1)
		;
	is_taken = 1; /* late */
	return unused;
}

static void *share(void *unused)
{
	volatile long *page = mmap(NULL, sizeof(*page), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child = fork();

	/* Each process has a word of its own. */
	word = child;
	*page = child; /* processes */
	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
	return unused;
}

static void *idle(void *unused)
{
	return unused;
}

static const struct {
	const char *name;
	void *(*first)(void *unused);
	void *(*second)(void *unused);
} shapes[] = {
	{ "nap", store, nap },	      { "edge", fill_low, fill_high },
	{ "free", use, release },     { "lucky", store_and_lock, lock_and_store },
	{ "late", compute, compute }, { "processes", idle, share },
};

int main(int argc, char **argv)
{
	pthread_t threads[2];
	size_t i = 0;

	while (argc > 1 && strcmp(argv[1], shapes[i].name) != 0)
		i++;
	block = calloc(8, sizeof(*block));
	pthread_create(&threads[0], NULL, shapes[i].first, NULL);
	pthread_create(&threads[1], NULL, shapes[i].second, NULL);
	for (int j = 0; j < 2; j++)
		pthread_join(threads[j], NULL);
	return 0;
}
