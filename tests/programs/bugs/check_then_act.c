// SPDX-License-Identifier: GPL-2.0
/* No data race, but the balance is checked under one hold of the lock and spent under another: exit 1. */
#include "bug.h"

static long balance = 100;

static void withdraw(void)
{
	bool has_enough;

	pthread_mutex_lock(&lock);
	has_enough = balance >= 70;
	if (!is_fixed) {
		pthread_mutex_unlock(&lock);
		pthread_mutex_lock(&lock);
	}
	if (has_enough)
		balance -= 70;
	pthread_mutex_unlock(&lock);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(withdraw, withdraw);
	return balance < 0;
}
