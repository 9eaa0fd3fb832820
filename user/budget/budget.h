/* SPDX-License-Identifier: GPL-2.0 */
/* One thread of a run, followed from its birth and counted from a location on. */
#ifndef IBUDGET_BUDGET_BUDGET_H
#define IBUDGET_BUDGET_BUDGET_H

#include "budget/course.h"
#include "budget/siblings.h"

/* Start with the first three and the location set, and the rest zeroed. */
struct budget {
	struct target *target;
	unsigned int thread;
	struct course course;
	struct run_to run_to; /* with no location, the count starts with the thread */
	struct siblings siblings;
	bool is_counting;
	bool runs_on; /* after an error: the module has let go of a program that should be let finish */
};

/* Runs the program until the thread is held at the end of its budget, or has exited. Else NULL. */
const struct thread *budget_run(struct budget *budget);
/* Sends the budget's SIGTRAP to the held thread, and waits until the module has let go of it. */
bool budget_trap(struct budget *budget);

#endif
