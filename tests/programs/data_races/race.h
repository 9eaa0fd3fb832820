/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each program here has a data race by the memory model of its language, in every schedule. With
 * the argument "fixed" it has none. It exits 0 either way.
 *
 * Each line that races ends in a comment of one word in capitals. If the access is made by a
 * library, that is the line of the call.
 */
#include <sched.h>

#include "bugs/bug.h"

/*
 * Uses @value without touching memory, so that the compiler keeps the reads behind it. If it were
 * inlined, the line table would put those reads here.
 */
static __attribute__((noinline, unused)) void keep(long value)
{
	__asm__ volatile("" : : "r"(value));
}
