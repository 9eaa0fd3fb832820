// SPDX-License-Identifier: GPL-2.0
/* A thread that nobody joins uses what an exit handler has torn down: SIGSEGV. */
#include "bug.h"

static volatile long *volatile statistics;

static void tear_down(void)
{
	statistics = NULL;
}

static void count_in_background(void)
{
	++*statistics;
}

int main(int argc, char **argv)
{
	static volatile long storage;
	pthread_t thread;

	configure(argc, argv);
	statistics = &storage;
	atexit(tear_down);
	thread = start(count_in_background);
	return is_fixed ? pthread_join(thread, NULL) : 0;
}
