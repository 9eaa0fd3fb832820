/* SPDX-License-Identifier: GPL-2.0 */
/* What a run's counts depend on, besides its command and environment. */
#ifndef IBUDGET_CLI_MACHINE_H
#define IBUDGET_CLI_MACHINE_H

#include "schedule.h"
#include "symbols.h"

#define MACHINE_NR_FACTS 8

struct machine {
	char *build_id; /* NULL if the program has none */
	char *facts[MACHINE_NR_FACTS + 1]; /* NAME=VALUE; ends with NULL */
	unsigned int cpus;
};

/* For a program in front of its first instruction. */
void machine_describe(struct machine *machine, const struct symbols *symbols);
/* The facts that differ, in words, or NULL. The caller frees it. */
char *machine_changes(const struct setting *recorded, const struct machine *machine);
/* How many CPUs the thread may run on, or 0 if that is not known. */
uint64_t machine_cpus(pid_t tid);

#endif
