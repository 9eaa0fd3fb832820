// SPDX-License-Identifier: GPL-2.0
/*
 * An atomic addition as compilers make it for a CPU without LSE: a loop of exclusives.
 *
 * BUILD: -march=armv8-a -mno-outline-atomics
 */
#include <stdatomic.h>

static atomic_int counter;

int main(void)
{
	return counter++;
}
