// SPDX-License-Identifier: GPL-2.0
/* A static name is replaced by strcpy() while strlen() measures it. */
#include "race.h"

static char name[64] = "the first name";
/* It is set at run time, so that the call reaches the library. */
static const char *new_name;

static void change(void)
{
	lock_if_fixed();
	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.strcpy) */
	strcpy(name, new_name); /* RACE */
	unlock_if_fixed();
}

static void measure(void)
{
	lock_if_fixed();
	keep(strlen(name)); /* RACE */
	unlock_if_fixed();
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	new_name = "a second and longer name";
	RUN(change, measure);
	return 0;
}
