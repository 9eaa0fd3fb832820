// SPDX-License-Identifier: GPL-2.0
/* A spinlock is released after the first of the two fields that it guards. */
#include "race.h"

static pthread_spinlock_t spinlock;
static long packets, bytes;

static void receive(void)
{
	pthread_spin_lock(&spinlock);
	packets++;
	if (!is_fixed)
		pthread_spin_unlock(&spinlock);
	bytes += 1500; /* RACE */
	if (is_fixed)
		pthread_spin_unlock(&spinlock);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE);
	RUN(receive, receive);
	keep(packets + bytes);
	return 0;
}
