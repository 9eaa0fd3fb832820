// SPDX-License-Identifier: GPL-2.0
/* A reader must see two passing states of a writer, which takes 3 preemptions: exit 1. */
#include "bug.h"

static volatile int phase, echo;
static bool saw_all;

static void write_phases(void)
{
	lock_if_fixed();
	phase = 1;
	phase = 2 + echo;
	phase = 0;
	unlock_if_fixed();
}

static void read_phases(void)
{
	lock_if_fixed();
	if (phase == 1) {
		echo = 1;
		saw_all = phase == 3;
	}
	unlock_if_fixed();
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(write_phases, read_phases);
	return saw_all;
}
