// SPDX-License-Identifier: GPL-2.0
/*
 * Correct code whose accesses conflict, with no lock and mostly by plain moves. With "mixed", one
 * store is not atomic.
 *
 * BUILD: -O2
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "meetings/publish.h"

struct box {
	long count;
	atomic_long level;
};

static struct box *box;
static int progress;
static char text[32] __attribute__((aligned(32))) = "short";
static int is_mixed;

static void *produce(void *unused)
{
	atomic_store_explicit(&box->level, 1, memory_order_release);
	PUBLISH(progress, 1);
	if (is_mixed)
		box->count = 2; /* RACE */
	/* strlen() loads this byte too, and makes nothing of it. */
	text[20] = 'x';
	return unused;
}

static void *consume(void *unused)
{
	long sum = box->level;

	sum += PEEK(progress);
	sum += (long)strlen(text);
	sum += __atomic_load_n(&box->count, __ATOMIC_RELAXED); /* RACE */
	return sum ? unused : box;
}

int main(int argc, char **argv)
{
	pthread_t producer, consumer;

	is_mixed = argc > 1 && !strcmp(argv[1], "mixed");
	box = calloc(1, sizeof(*box));
	pthread_create(&producer, NULL, produce, NULL);
	pthread_create(&consumer, NULL, consume, NULL);
	pthread_join(producer, NULL);
	pthread_join(consumer, NULL);
	free(box);
	return 0;
}
