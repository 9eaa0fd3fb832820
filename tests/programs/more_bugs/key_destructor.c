// SPDX-License-Identifier: GPL-2.0
/*
 * The destructor of a thread's key frees its statistics before it takes them off the registry. It
 * shows when a collector reads them while the exiting thread is between the two steps, and follows
 * a pointer that free() has overwritten: SIGSEGV.
 */
#include "bugs/bug.h"

struct statistics {
	long spare;
	/* This is where glibc puts a random mark in a small block that is free. */
	const char *name;
};

static pthread_key_t key;
static struct statistics *registered;

static void set_registered(struct statistics *statistics)
{
	pthread_mutex_lock(&lock);
	registered = statistics;
	pthread_mutex_unlock(&lock);
}

static void destroy(void *statistics)
{
	if (is_fixed)
		set_registered(NULL);
	free(statistics);
	if (!is_fixed)
		set_registered(NULL);
}

static void work(void)
{
	struct statistics *statistics = calloc(1, sizeof(*statistics));

	statistics->name = "worker";
	pthread_setspecific(key, statistics);
	set_registered(statistics);
}

static void collect(void)
{
	pthread_mutex_lock(&lock);
	if (registered)
		assert(*registered->name == 'w');
	pthread_mutex_unlock(&lock);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	pthread_key_create(&key, destroy);
	RUN(work, collect);
	return 0;
}
