// SPDX-License-Identifier: GPL-2.0
/*
 * In a stripped program, a reader sees half of a new pair of words: exit 1.
 *
 * BUILD: -s
 */
#include "bug.h"

static volatile long low, high = 10;
static bool is_torn;

static void move_range(void)
{
	lock_if_fixed();
	low = 20;
	high = 30;
	unlock_if_fixed();
}

static void measure_range(void)
{
	lock_if_fixed();
	is_torn = high - low != 10;
	unlock_if_fixed();
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(move_range, measure_range);
	return is_torn;
}
