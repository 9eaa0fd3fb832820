// SPDX-License-Identifier: GPL-2.0
/*
 * Peterson's lock, as a lock that is only tried, gives the turn away before it raises its flag. It
 * shows when the first thread gives the turn, the second gives it back and enters, and the first
 * raises its flag and enters before the second has left: SIGABRT.
 */
#include <stdatomic.h>

#include "bugs/bug.h"

static atomic_bool wants[2];
static atomic_int turn, inside;

static void try_to_work(int self)
{
	int other = !self;

	if (is_fixed)
		wants[self] = true;
	turn = other;
	if (!is_fixed)
		wants[self] = true;
	if (!wants[other] || turn == self) {
		int others_inside = inside++;

		assert(!others_inside);
		inside--;
	}
	wants[self] = false;
}

static void work_as_first(void)
{
	try_to_work(0);
}

static void work_as_second(void)
{
	try_to_work(1);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(work_as_first, work_as_second);
	return 0;
}
