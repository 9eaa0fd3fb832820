// SPDX-License-Identifier: GPL-2.0
/*
 * The library of bugs/in_library.c: it sets itself up on first use, and may do so twice.
 *
 * BUILD: -shared -fPIC
 */
#include <stdatomic.h>
#include <stdbool.h>

static atomic_bool is_set_up;
static atomic_int last;

int next_ticket(void)
{
	if (!is_set_up) {
		last = 100;
		is_set_up = true;
	}
	return ++last;
}
