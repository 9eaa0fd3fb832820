// SPDX-License-Identifier: GPL-2.0
/* A reader takes its lock a second time behind a waiting writer: deadlock. */
#include "bug.h"

static pthread_rwlock_t table = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static void read_twice(void)
{
	pthread_rwlock_rdlock(&table);
	if (!is_fixed) {
		pthread_rwlock_rdlock(&table);
		pthread_rwlock_unlock(&table);
	}
	pthread_rwlock_unlock(&table);
}

static void write_once(void)
{
	pthread_rwlock_wrlock(&table);
	pthread_rwlock_unlock(&table);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(read_twice, write_once);
	return 0;
}
