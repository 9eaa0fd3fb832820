/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each program here has one kind of bug, which its first comment names with the end that it causes.
 *
 * Usage: PROGRAM [fixed] [NOISE]
 * With "fixed" it is its correct twin. Each thread also runs NOISE unrelated instructions.
 */
#include <assert.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_THREADS 16
#define INSTRUCTIONS_PER_LAP 6

static bool is_fixed;
static long noise_laps;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static inline void configure(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "fixed"))
			is_fixed = true;
		else
			noise_laps = strtol(argv[i], NULL, 10) / INSTRUCTIONS_PER_LAP / 2;
	}
}

/* Half of a thread's noise. */
static inline void make_noise(void)
{
	for (volatile long lap = noise_laps; lap > 0; lap = lap - 1)
		;
}

static inline void lock_if_fixed(void)
{
	if (is_fixed)
		pthread_mutex_lock(&lock);
}

static inline void unlock_if_fixed(void)
{
	if (is_fixed)
		pthread_mutex_unlock(&lock);
}

typedef void body_fn(void);

static inline void *run_amid_noise(void *body)
{
	make_noise();
	((body_fn *)body)();
	make_noise();
	return NULL;
}

static inline pthread_t start(body_fn *body)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run_amid_noise, (void *)body))
		abort();
	return thread;
}

/* @bodies ends with NULL. */
static inline void run_all(body_fn *const *bodies)
{
	pthread_t threads[MAX_THREADS];
	int count = 0;

	for (; bodies[count]; count++)
		threads[count] = start(bodies[count]);
	while (count--)
		pthread_join(threads[count], NULL);
}

#define RUN(...) run_all((body_fn *const[]){ __VA_ARGS__, NULL })
