// SPDX-License-Identifier: GPL-2.0
/*
 * A job is counted up once more after its owner may have freed it. That does no harm, but
 * AddressSanitizer reports it, which takes far longer than all the rest: exit 1.
 *
 * BUILD: -fsanitize=address
 */
#include <sched.h>
#include <stdatomic.h>

#include "bugs/bug.h"

struct job {
	atomic_bool is_done;
	volatile long runs;
};

static struct job *job;

const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
	return "detect_leaks=0";
}

static void work(void)
{
	if (is_fixed)
		job->runs++;
	job->is_done = true;
	if (!is_fixed)
		job->runs++;
}

int main(int argc, char **argv)
{
	pthread_t worker;

	configure(argc, argv);
	job = calloc(1, sizeof(*job));
	worker = start(work);
	while (!job->is_done)
		sched_yield();
	free(job);
	return pthread_join(worker, NULL);
}
