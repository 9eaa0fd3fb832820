// SPDX-License-Identifier: GPL-2.0
/* A process reads a gauge that another raises 48 times, and trips over just one value: exit 1. */
#include <sys/mman.h>
#include <sys/wait.h>

#include "bugs/bug.h"

#define HIGHEST 48
#define UNLUCKY 37

int main(int argc, char **argv)
{
	volatile int *gauge =
		mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int seen;

	configure(argc, argv);
	if (!fork()) {
		for (int i = 1; i <= HIGHEST; i++)
			*gauge = i;
		_exit(0);
	}
	seen = *gauge;
	wait(NULL);
	return is_fixed ? seen > HIGHEST : seen == UNLUCKY;
}
