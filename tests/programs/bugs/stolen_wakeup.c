// SPDX-License-Identifier: GPL-2.0
/* A consumer does not look again after its wait, and another has taken the item: SIGABRT. */
#include "bug.h"

static pthread_cond_t stocked = PTHREAD_COND_INITIALIZER;
static int items;

static void consume(void)
{
	pthread_mutex_lock(&lock);
	if (!items)
		pthread_cond_wait(&stocked, &lock);
	while (is_fixed && !items)
		pthread_cond_wait(&stocked, &lock);
	assert(items > 0);
	items--;
	pthread_mutex_unlock(&lock);
}

static void produce(void)
{
	for (int i = 0; i < 2; i++) {
		pthread_mutex_lock(&lock);
		items++;
		pthread_cond_signal(&stocked);
		pthread_mutex_unlock(&lock);
	}
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(consume, produce, consume);
	return 0;
}
