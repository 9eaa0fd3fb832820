// SPDX-License-Identifier: GPL-2.0
/* Two threads share a seed. Only a preemption inside rand_r() gives both the same number: exit 1. */
#include "bugs/bug.h"

static unsigned int seed = 1;
static int numbers[2];

static void draw(int *number)
{
	lock_if_fixed();
	*number = rand_r(&seed);
	unlock_if_fixed();
}

static void draw_first(void)
{
	draw(&numbers[0]);
}

static void draw_second(void)
{
	draw(&numbers[1]);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(draw_first, draw_second);
	return numbers[0] == numbers[1];
}
