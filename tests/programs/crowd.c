// SPDX-License-Identifier: GPL-2.0
/* crowd COMMAND...: runs a command while every counter of every CPU is taken. */
#include <sys/wait.h>

#include "crowd.h"

int main(int argc, char **argv)
{
	int status;

	CHECK(argc > 1);
	for (int cpu = 0; cpu < get_nprocs(); cpu++)
		take_counters(cpu);
	if (!SYS(fork()))
		SYS(execvp(argv[1], argv + 1));
	SYS(wait(&status));
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
