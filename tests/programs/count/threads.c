// SPDX-License-Identifier: GPL-2.0
/* Three threads, to attach to: two spin, and the first says "ready" and sleeps. */
#include <pthread.h>

#include "check.h"

static void *spin(void *unused)
{
	for (;;)
		asm volatile("");
	return unused;
}

int main(void)
{
	pthread_t thread;

	for (int i = 0; i < 2; i++)
		CHECK_EQ(pthread_create(&thread, NULL, spin, NULL), 0);
	puts("ready");
	fflush(stdout);
	pause();
}
