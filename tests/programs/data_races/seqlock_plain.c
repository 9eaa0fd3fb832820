// SPDX-License-Identifier: GPL-2.0
/*
 * The data of a seqlock is plain, and the reader throws away what it read during a write. The twin
 * uses relaxed atomics, which are the same instructions.
 *
 * A write that is over before the read begins does not race with it. So there is a second write,
 * which waits for the reader through a relaxed flag that orders nothing.
 */
#include <stdatomic.h>

#include "race.h"

static atomic_uint sequence;
static atomic_bool has_read;
static long seconds, nanoseconds;

static void set_time(long now)
{
	unsigned int before = atomic_load_explicit(&sequence, memory_order_relaxed);

	atomic_store_explicit(&sequence, before + 1, memory_order_relaxed);
	atomic_thread_fence(memory_order_release);
	if (is_fixed) {
		__atomic_store_n(&seconds, now, __ATOMIC_RELAXED);
		__atomic_store_n(&nanoseconds, now * 2, __ATOMIC_RELAXED);
	} else {
		seconds = now; /* RACE */
		nanoseconds = now * 2; /* RACE */
	}
	atomic_store_explicit(&sequence, before + 2, memory_order_release);
}

static void tick(void)
{
	set_time(1);
	while (!atomic_load_explicit(&has_read, memory_order_relaxed))
		sched_yield();
	set_time(2);
}

static void get_time(void)
{
	unsigned int before = atomic_load_explicit(&sequence, memory_order_acquire);
	long whole, part;

	if (is_fixed) {
		whole = __atomic_load_n(&seconds, __ATOMIC_RELAXED);
		part = __atomic_load_n(&nanoseconds, __ATOMIC_RELAXED);
	} else {
		whole = seconds; /* RACE */
		part = nanoseconds; /* RACE */
	}
	atomic_thread_fence(memory_order_acquire);
	if (before % 2 == 0 && before == atomic_load_explicit(&sequence, memory_order_relaxed))
		keep(whole + part);
	atomic_store_explicit(&has_read, true, memory_order_relaxed);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(tick, get_time);
	return 0;
}
