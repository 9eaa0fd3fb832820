// SPDX-License-Identifier: GPL-2.0
/* A signal comes between the look at an atomic flag and the wait: deadlock. */
#include <stdatomic.h>

#include "bug.h"

static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static atomic_bool is_ready;

static void await(void)
{
	pthread_mutex_lock(&lock);
	while (!is_ready)
		pthread_cond_wait(&changed, &lock);
	pthread_mutex_unlock(&lock);
}

static void announce(void)
{
	lock_if_fixed();
	is_ready = true;
	pthread_cond_signal(&changed);
	unlock_if_fixed();
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(await, announce);
	return 0;
}
