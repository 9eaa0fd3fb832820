// SPDX-License-Identifier: GPL-2.0
/* A lookup notes the last key while it holds only the read lock, as does the thread that reads it. */
#include "race.h"

static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static int last_key;

static void look_up(void)
{
	if (is_fixed)
		pthread_rwlock_wrlock(&table_lock);
	else
		pthread_rwlock_rdlock(&table_lock);
	last_key = 7; /* RACE */
	pthread_rwlock_unlock(&table_lock);
}

static void report(void)
{
	pthread_rwlock_rdlock(&table_lock);
	keep(last_key); /* RACE */
	pthread_rwlock_unlock(&table_lock);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(look_up, report);
	return 0;
}
