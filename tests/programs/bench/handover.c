// SPDX-License-Identifier: GPL-2.0
/* handover COUNT: two threads hand a futex to each other that many times in all. */
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "check.h"

static atomic_uint turn;
static long count;

static void *play(void *number)
{
	unsigned int me = (uintptr_t)number;

	for (long i = 0; i < count / 2; i++) {
		while (turn != me)
			syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, !me, NULL);
		turn = !me;
		syscall(SYS_futex, &turn, FUTEX_WAKE_PRIVATE, 1);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t other;

	CHECK_EQ(argc, 2);
	count = strtol(argv[1], NULL, 10);
	CHECK_EQ(pthread_create(&other, NULL, play, (void *)1), 0);
	play(NULL);
	return pthread_join(other, NULL);
}
