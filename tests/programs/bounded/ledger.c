// SPDX-License-Identifier: GPL-2.0
/*
 * Two threads call each function once. An update is lost, with exit 1, if one is preempted in
 * deposit(), in what transfer() calls, or in the inlined note(). audit() is right. Nobody calls unused().
 * BUILD: -Wl,-z,now
 */
#include <pthread.h>
#include <stdatomic.h>

#define KEPT __attribute__((__noinline__, __used__))

static volatile int balance, moved, notes;
static atomic_int audits;

static KEPT void deposit(void)
{
	balance = balance + 1;
}

static KEPT void move(void)
{
	moved = moved + 1;
}

static KEPT void transfer(void)
{
	move();
	audits++;
}

static KEPT void audit(void)
{
	audits++;
}

static KEPT void unused(void)
{
	balance = 0;
}

static inline __attribute__((__always_inline__)) void note(void)
{
	notes = notes + 1;
}

static inline __attribute__((__always_inline__)) void review(void)
{
	audits++;
	audit();
}

static void *work(void *result)
{
	deposit();
	audit();
	note();
	review();
	transfer();
	return result;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, work, NULL);
	work(NULL);
	pthread_join(thread, NULL);
	return balance != 2 || moved != 2 || notes != 2;
}
