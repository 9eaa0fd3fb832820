// SPDX-License-Identifier: GPL-2.0
/*
 * A job is counted up once more after its owner may have freed it. That does no harm, but
 * AddressSanitizer reports it, which takes far longer than all the rest: exit 1.
 *
 * BUILD: -fsanitize=address
 */
#include <semaphore.h>

#include "bugs/bug.h"

struct job {
	volatile long runs;
};

static struct job *job;
static sem_t done;

const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
	return "detect_leaks=0";
}

static void work(void)
{
	if (is_fixed)
		job->runs++;
	sem_post(&done);
	if (!is_fixed)
		job->runs++;
}

int main(int argc, char **argv)
{
	pthread_t worker;

	configure(argc, argv);
	job = calloc(1, sizeof(*job));
	sem_init(&done, 0, 0);
	worker = start(work);
	sem_wait(&done);
	free(job);
	return pthread_join(worker, NULL);
}
