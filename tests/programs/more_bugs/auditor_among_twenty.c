// SPDX-License-Identifier: GPL-2.0
/*
 * Nineteen threads move money under a lock, and one adds it up without the lock. It shows when the
 * auditor reads in the middle of a move, or a move falls between its two reads: SIGABRT.
 */
#include "crowd.h"

static volatile long checking = 1000, savings;

static void move(void)
{
	pthread_mutex_lock(&lock);
	checking -= 10;
	savings += 10;
	pthread_mutex_unlock(&lock);
}

static void audit(void)
{
	long total;

	lock_if_fixed();
	total = checking;
	total += savings;
	unlock_if_fixed();
	assert(total == 1000);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	run_crowd(20, move, 6, audit);
	return 0;
}
