// SPDX-License-Identifier: GPL-2.0
/* Two threads each take 30 from 100, in a straight line of code, and one payment is lost: exit 1. */
#include <pthread.h>

volatile long balance = 100;

__attribute__((noinline)) void spend(volatile long *account)
{
	long seen = *account;

	asm volatile("nop; nop; nop; nop; nop");
	*account = seen - 30;
}

static void *shop(void *unused)
{
	spend(&balance);
	return unused;
}

int main(void)
{
	pthread_t threads[2];

	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, shop, NULL);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	return balance != 40;
}
