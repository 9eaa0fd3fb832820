// SPDX-License-Identifier: GPL-2.0
/* A count of references is dropped and then read, both atomically, so two threads free: SIGABRT. */
#include <stdatomic.h>

#include "bug.h"

static atomic_int references = 2;
static void *buffer;

static void release(void)
{
	int left = --references;

	if (!(is_fixed ? left : references))
		free(buffer);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	/* Too large for a thread's own cache, which would hide the second call. */
	buffer = malloc(4096);
	RUN(release, release);
	return 0;
}
