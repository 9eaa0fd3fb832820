// SPDX-License-Identifier: GPL-2.0
/*
 * A program that its user may run and not watch, once it is setuid, say, or unreadable. It fails if
 * it is none of that, or is stepped. With the argument "stop" it stops itself first.
 *
 * BUILD: -static
 */
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/wait.h>

#include "arch.h"

int main(int argc, char **argv)
{
	int status;

	CHECK(getauxval(AT_SECURE) || open(argv[0], O_RDONLY) < 0);
	if (argc == 2 && !strcmp(argv[1], "stop"))
		raise(SIGSTOP);
	for (int i = 0; i < 100000; i++)
		CHECK(!sees_stepping());
	CHECK(getppid() > 0);
	if (!SYS(fork()))
		return 0;
	SYS(wait(&status));
	return status != 0;
}
