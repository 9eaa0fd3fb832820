// SPDX-License-Identifier: GPL-2.0
/*
 * Read the clock as often as the argument says. It goes round the vDSO, where strace sees nothing.
 *
 * BUILD: -static
 */
#include <sys/syscall.h>
#include <time.h>

#include "check.h"

int main(int argc, char **argv)
{
	struct timespec now;

	CHECK(argc == 2);
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--)
		SYS(syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now));
	return 0;
}
