// SPDX-License-Identifier: GPL-2.0
/*
 * A library that reads the counter. It is large enough for its scan to be kept.
 *
 * BUILD: -shared -fPIC -s -Wl,--build-id
 */
#include "pins.h"

const char ballast[1 << 18] = { 1 };

uint64_t read_there(void);

/* With no symbol of its own, only the unwinding tables show that this is code. */
static __attribute__((noinline)) uint64_t read_here(void)
{
	return read_counter();
}

uint64_t read_there(void)
{
	return read_here();
}
