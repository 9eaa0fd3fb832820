// SPDX-License-Identifier: GPL-2.0
/*
 * contest KIND [SIZE]: threads race in a way that is hard for some clock. What it prints depends on
 * the very instruction at which each turn has ended.
 */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "check.h"

#define BLOCK (1 << 20)
#define ROUNDS 4

static volatile uint64_t shared, laps, turn;
static unsigned long size = 1;
static unsigned char blocks[2][BLOCK];

static void mix(uint64_t value)
{
	shared = shared * 6364136223846793005ULL + value;
}

/* Branches that depend on the race, and a call now and then. */
static void *work(void *me)
{
	for (unsigned long i = 0; i < 12000 * size; i++) {
		if (shared >> 40 & 1)
			mix(i);
		mix((uintptr_t)me);
		if (i % 100 == 0)
			getppid();
	}
	return NULL;
}

static void *one_branch(void *me)
{
	for (unsigned long i = 40000 * size; i; i--)
		mix((uintptr_t)me);
	return NULL;
}

static void *spin(void *me)
{
	for (int i = 0; i < ROUNDS; i++) {
		while (turn != (uintptr_t)me)
			;
		mix(i);
		turn = !turn;
	}
	return NULL;
}

static void *counting_spin(void *me)
{
	for (int i = 0; i < ROUNDS; i++) {
		uint64_t own = 0;

		while (turn != (uintptr_t)me)
			own++;
		mix(own);
		turn = !turn;
	}
	return NULL;
}

static void *no_branch(void *me)
{
	for (int i = 0; !me && i < ROUNDS; i++) {
		usleep(500);
		mix(laps);
	}
	if (!me)
		return NULL;
	for (;;)
		laps++;
}

/* One works until the other tells it to stop, which is no spin. */
static void *until_told(void *me)
{
	if (!me) {
		usleep(100000);
		turn = 1;
	}
	for (uint64_t i = 0; !turn; i++)
		blocks[0][i * i % BLOCK]++;
	return NULL;
}

static void copy(void *to, const void *from, size_t length)
{
#ifdef __x86_64__
	asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(length) : : "memory");
#else
	memcpy(to, from, length / 64);
#endif
}

static void *long_rep(void *me)
{
	for (int i = 0; i < ROUNDS; i++) {
		memset(blocks[!me], (int)shared, 64);
		copy(blocks[!!me], blocks[!me], BLOCK);
		for (int j = 0; j < 3000; j++)
			mix(blocks[!me][j % 64] + (uintptr_t)me);
		getppid();
	}
	return NULL;
}

static void on_signal(int number)
{
	mix(number);
	laps++;
}

static void *timer(void *me)
{
	signal(SIGALRM, on_signal);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 50 }, { 0, 50 } }, NULL);
	return work(me);
}

/* It computes until it has had SIGUSR1 from outside, once it has said that it is ready. */
static void *outside(void *me)
{
	signal(SIGUSR1, on_signal);
	CHECK(me || write(STDOUT_FILENO, "ready\n", 6) == 6);
	while (!laps)
		work(me);
	return NULL;
}

static const struct kind {
	const char *name;
	void *(*run)(void *me);
} kinds[] = {
	{ "work", work },
	{ "one_branch", one_branch },
	{ "spin", spin },
	{ "counting_spin", counting_spin },
	{ "no_branch", no_branch },
	{ "long_rep", long_rep },
	{ "timer", timer },
	{ "outside", outside },
	{ "until_told", until_told },
};

int main(int argc, char **argv)
{
	const struct kind *kind = kinds;
	pthread_t other;

	CHECK(argc > 1);
	size = argc > 2 ? strtoul(argv[2], NULL, 10) : 1;
	while (strcmp(kind->name, argv[1]) != 0)
		CHECK(++kind < kinds + sizeof(kinds) / sizeof(*kinds));
	CHECK_EQ(pthread_create(&other, NULL, kind->run, (void *)1), 0);
	kind->run(NULL);
	if (kind->run != no_branch)
		CHECK_EQ(pthread_join(other, NULL), 0);
	printf("%lx\n", shared);
	return 0;
}
