// SPDX-License-Identifier: GPL-2.0
/*
 * A message is published through a C11 flag that is stored and loaded relaxed. On x86-64 the twin's
 * release and acquire are the same instructions.
 */
#include <stdatomic.h>

#include "race.h"

static atomic_bool is_ready;
static long message;

static void publish(void)
{
	message = 42; /* RACE */
	if (is_fixed)
		atomic_store_explicit(&is_ready, true, memory_order_release);
	else
		atomic_store_explicit(&is_ready, true, memory_order_relaxed);
}

static bool has_arrived(void)
{
	if (is_fixed)
		return atomic_load_explicit(&is_ready, memory_order_acquire);
	return atomic_load_explicit(&is_ready, memory_order_relaxed);
}

static void consume(void)
{
	while (!has_arrived())
		sched_yield();
	keep(message); /* RACE */
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(publish, consume);
	return 0;
}
