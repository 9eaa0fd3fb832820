/* SPDX-License-Identifier: GPL-2.0 */
/* Ways for a run to fail that need nothing of its program, on the simulator and on the module. */
#ifndef IBUDGET_SIM_MISHAPS_H
#define IBUDGET_SIM_MISHAPS_H

#include "drive.h"

struct mishap {
	/* @command is a program that runs for at least 2 instructions, and ends with exit 0. */
	struct result (*run)(char *command);
	int error;
	const char *words; /* that its result has */
};

/* The tool keeps a bounded number of files open once it has looked a name up in them. */
void fill_symbol_cache(char *command);

/* They write to the current directory. */
extern const struct mishap common_mishaps[];
extern const size_t nr_common_mishaps;

#endif
