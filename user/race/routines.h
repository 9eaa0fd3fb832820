/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What functions of the C library do to their caller's memory. Their instructions would not tell:
 * strlen() reads well past the end of a string, and a mutex is all plain loads and stores.
 */
#ifndef IBUDGET_RACE_ROUTINES_H
#define IBUDGET_RACE_ROUTINES_H

#include "proc/memory.h"

#define MAX_SWATHS 2
/* Addresses below this stand for what a function keeps to itself, such as strtok()'s place. */
#define HIDDEN_STATES 64

struct swath {
	uint64_t address, size;
	bool writes;
};

/* The memory that one instruction or call touches. A swath that is not used has no size. */
struct footprint {
	struct swath swaths[MAX_SWATHS];
};

struct routine;

/* For a symbol, also one of the forms that the library has for a CPU; or NULL. */
const struct routine *routine_named(const char *symbol);
const char *routine_name(const struct routine *routine);
/* Does it give its memory back, so that it leaves no value there? Accepts NULL. */
bool routine_ends_life(const struct routine *routine);
/* In front of the call. It leaves out what the function may not touch. */
struct footprint routine_footprint(const struct routine *routine, const __u64 *regs,
				   const struct memory *memory);

#endif
