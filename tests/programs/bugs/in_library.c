// SPDX-License-Identifier: GPL-2.0
/* A shared library sets itself up twice, and so gives a ticket out twice: exit 1. */
#include <dlfcn.h>
#include <stdatomic.h>

#include "bug.h"

static int (*next_ticket)(void);
static atomic_int sum;

static void take_ticket(void)
{
	lock_if_fixed();
	sum += next_ticket();
	unlock_if_fixed();
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	next_ticket =
		(int (*)(void))dlsym(dlopen("$ORIGIN/../plugins/tickets", RTLD_NOW), "next_ticket");
	RUN(take_ticket, take_ticket);
	return sum != 101 + 102;
}
