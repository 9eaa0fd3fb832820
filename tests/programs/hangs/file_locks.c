// SPDX-License-Identifier: GPL-2.0
/* Two threads lock two files in opposite orders: deadlock, "a file lock on /memfd:ledger". */
#include <sys/file.h>
#include <sys/mman.h>

#include "hang.h"

/* A lock belongs to an open file, so each thread has its own. */
static void lock_both(const char *first, const char *second)
{
	int one = open(first, O_RDONLY), other = open(second, O_RDONLY);

	MUST(!flock(one, LOCK_EX) && !flock(other, LOCK_EX));
	close(other);
	close(one);
}

static void audit(void)
{
	lock_both("/proc/self/fd/11", "/proc/self/fd/10");
}

int main(void)
{
	pthread_t auditor;

	dup2(memfd_create("ledger", 0), 10);
	dup2(memfd_create("index", 0), 11);
	auditor = start(audit);
	lock_both("/proc/self/fd/10", "/proc/self/fd/11");
	return pthread_join(auditor, NULL);
}
