// SPDX-License-Identifier: GPL-2.0
/*
 * A cursor over 27 slots is advanced and then wrapped, in two stores. It shows only when a monitor
 * reads it between those stores at the 27th of 40 samples, and finds it out of range: SIGABRT.
 */
#include <stdatomic.h>

#include "bugs/bug.h"

#define SLOTS 27
#define SAMPLES 40

static atomic_int history[SLOTS];
static atomic_int cursor, oldest;

static void record(void)
{
	for (int sample = 0; sample < SAMPLES; sample++) {
		int at = cursor;

		history[at] = sample;
		cursor = is_fixed ? (at + 1) % SLOTS : at + 1;
		if (cursor == SLOTS)
			cursor = 0;
	}
}

static void monitor(void)
{
	int at = cursor;

	assert(at < SLOTS);
	oldest = history[at];
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(record, monitor);
	return 0;
}
