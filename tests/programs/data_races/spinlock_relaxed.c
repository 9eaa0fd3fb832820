// SPDX-License-Identifier: GPL-2.0
/*
 * A spinlock of GCC's builtins excludes, but neither acquires nor releases. On x86-64 the twin's
 * lock is made of the same instructions.
 */
#include "race.h"

static int is_held;
static long total;

static bool try_to_take(void)
{
	if (is_fixed)
		return !__atomic_exchange_n(&is_held, 1, __ATOMIC_ACQUIRE);
	return !__atomic_exchange_n(&is_held, 1, __ATOMIC_RELAXED);
}

static void add(void)
{
	while (!try_to_take())
		sched_yield();
	total += 3; /* RACE */
	if (is_fixed)
		__atomic_store_n(&is_held, 0, __ATOMIC_RELEASE);
	else
		__atomic_store_n(&is_held, 0, __ATOMIC_RELAXED);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(add, add);
	keep(total);
	return 0;
}
