// SPDX-License-Identifier: GPL-2.0
/* A worker says that it is done too soon, and is not joined before its page is unmapped: SIGSEGV. */
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "bugs/bug.h"

static volatile char *page;
static atomic_bool is_done;

static void work(void)
{
	is_done = true;
	*page = 1;
}

int main(int argc, char **argv)
{
	pthread_t worker;

	configure(argc, argv);
	page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	worker = start(work);
	while (!is_done)
		sched_yield();
	if (is_fixed)
		pthread_join(worker, NULL);
	munmap((void *)page, 4096);
	return 0;
}
