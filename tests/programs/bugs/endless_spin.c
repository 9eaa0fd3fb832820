// SPDX-License-Identifier: GPL-2.0
/* A waiter clears a flag that has just been set, and spins on it for ever: limit. */
#include <stdatomic.h>

#include "bug.h"

static atomic_bool request, reply;

static void ask(void)
{
	if (is_fixed)
		reply = false;
	request = true;
	if (!is_fixed)
		reply = false;
	while (!reply)
		;
}

static void answer(void)
{
	while (!request)
		;
	reply = true;
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(ask, answer);
	return 0;
}
