// SPDX-License-Identifier: GPL-2.0
/*
 * A pool is told to stop without the lock that its worker waits under. It shows when the worker has
 * done the job and tested the flag, and the broadcast comes before it waits: deadlock.
 */
#include <stdatomic.h>

#include "bugs/bug.h"

static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static atomic_bool should_stop;
static int queued = 1, done;

static void work(void)
{
	pthread_mutex_lock(&lock);
	while (queued || !should_stop) {
		if (queued) {
			queued--;
			done++;
		} else {
			pthread_cond_wait(&changed, &lock);
		}
	}
	pthread_mutex_unlock(&lock);
}

static void stop(void)
{
	lock_if_fixed();
	should_stop = true;
	unlock_if_fixed();
	pthread_cond_broadcast(&changed);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(work, stop);
	assert(done == 1);
	return 0;
}
