// SPDX-License-Identifier: LGPL-2.1
#include <sched.h>

#include "lib/calibration/rival.h"

static int contend(void *argument)
{
	struct rival *rival = argument;

	rival->has_begun = true;
	while (!rival->thread.is_to_end)
		++*rival->word;
	return 0;
}

void rival_start(struct rival *rival, char *memory)
{
	cpu_set_t cpus;

	*rival = (struct rival){ .word = (int *)memory + 1 };
	if (sched_getaffinity(0, sizeof(cpus), &cpus) || CPU_COUNT(&cpus) < 2)
		return;
	bare_thread_start(&rival->thread, contend, rival);
	/* On the caller's own CPU it would only take a time slice away. */
	CPU_CLR(sched_getcpu(), &cpus);
	if (rival->thread.tid)
		sched_setaffinity(rival->thread.tid, sizeof(cpus), &cpus);
	while (rival->thread.tid && !rival->has_begun)
		sched_yield();
}

void rival_end(struct rival *rival)
{
	bare_thread_end(&rival->thread);
}
