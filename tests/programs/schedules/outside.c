// SPDX-License-Identifier: GPL-2.0
/* Workloads that wait for the outside world, or never end. */
#include <poll.h>
#include <signal.h>

#include "workload.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *read_or_mark(void *number)
{
	if (number)
		mark((long)number);
	else if (!fgets(trail + 1, 100, stdin))
		abort();
	return NULL;
}

static void input(void)
{
	run_together(read_or_mark, 2);
}

static void real_timeout(void)
{
	poll(NULL, 0, 100);
}

static void on_signal(int number)
{
	(void)number;
}

static void timer(void)
{
	signal(SIGALRM, on_signal);
	ualarm(300000, 0);
	pause();
}

static void *flood(void *number)
{
	static char block[16384];

	for (int i = 0; i < 8; i++) {
		mark((long)number);
		if (write(STDOUT_FILENO, block, sizeof(block)) < 0)
			abort();
	}
	return NULL;
}

static void output(void)
{
	run_together(flood, 2);
}

static void *wait_for_a_signal(void *unused)
{
	pause();
	return unused;
}

static void deadlock_beside_a_listener(void)
{
	start(wait_for_a_signal, 0);
	pthread_mutex_lock(&lock);
	pthread_mutex_lock(&lock);
}

static void empty_pipe(void)
{
	int channel[2];

	if (pipe(channel) || read(channel[0], trail, 1))
		abort();
}

static void *spin(void *number)
{
	for (volatile long lap = 0;; lap++) {
		if (lap == 100000 && !number && write(STDOUT_FILENO, "ready\n", 6) < 0)
			abort();
	}
	return NULL;
}

static void endless(void)
{
	run_together(spin, 2);
}

int main(int argc, char **argv)
{
	static const struct workload workloads[] = {
		{ "input", input },
		{ "real_timeout", real_timeout },
		{ "timer", timer },
		{ "output", output },
		{ "deadlock_beside_a_listener", deadlock_beside_a_listener },
		{ "empty_pipe", empty_pipe },
		{ "endless", endless },
		{ 0 },
	};

	return run_named(workloads, argv[argc - 1]);
}
