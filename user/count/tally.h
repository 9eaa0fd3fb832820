/* SPDX-License-Identifier: GPL-2.0 */
/* The counts of one run of a program, by thread and by CPU. They outlast the run. */
#ifndef IBUDGET_COUNT_TALLY_H
#define IBUDGET_COUNT_TALLY_H

#include "base/ledger.h"
#include "count/census.h"

struct tally_thread {
	unsigned int number;
	pid_t tid; /* 0 for a number that names no thread */
	pid_t pid;
	char name[IBUDGET_NAME_SIZE];
	uint64_t instructions;
	bool running; /* it was let go before its end */
	uint64_t *cpus; /* the tally's @nr_cpus of them */
	uint64_t kernel;
	bool has_begun;
	bool has_counter;
	int kernel_counter; /* a descriptor, while it has one */
};

struct tally {
	GArray *threads; /* T1 first */
	unsigned int nr_cpus; /* 0 unless the counts are split by CPU */
	uint64_t instructions;
	uint64_t kernel;
	bool has_kernel;
	int status; /* the program's, as a shell gives it */
};

/* Counts until the program of the open @census ends, or an attached one until Ctrl-C. @ledger may be NULL. */
struct tally tally_run(struct census *census, bool per_cpu, struct ledger *ledger);
void tally_free(struct tally *tally);

#endif
