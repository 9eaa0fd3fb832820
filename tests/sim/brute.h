/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every schedule of a model program, by plain recursion over an interpreter of its own. It is the
 * oracle for --exhaustive, and shares nothing with the tool or the simulated machine.
 */
#ifndef IBUDGET_SIM_BRUTE_H
#define IBUDGET_SIM_BRUTE_H

#include <glib.h>

#include "program.h"

/* In place of a function's slot. */
#define ANYWHERE 0

struct enumeration {
	GHashTable *traces; /* of the schedules that pass, each as trace_text() has it */
	int fewest; /* preemptions of one that fails, or -1 */
};

/* With up to @bound preemptions, in the function at the slot @function and what that calls. */
struct enumeration brute_force(const struct program *program, unsigned int function, int bound);

#endif
