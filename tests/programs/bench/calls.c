// SPDX-License-Identifier: GPL-2.0
/*
 * calls clock_gettime|fstat COUNT: makes that call so often. It goes round the vDSO, where strace
 * sees nothing.
 *
 * BUILD: -static
 */
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

#include "check.h"

int main(int argc, char **argv)
{
	struct timespec now;
	struct stat input;

	CHECK(argc == 3);
	for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
		if (*argv[1] == 'f')
			SYS(syscall(SYS_fstat, STDIN_FILENO, &input));
		else
			SYS(syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now));
	}
	return 0;
}
