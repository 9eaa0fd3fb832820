/* SPDX-License-Identifier: GPL-2.0 */
/* Counting every thread of one run of a program. */
#ifndef IBUDGET_CLI_TALLY_H
#define IBUDGET_CLI_TALLY_H

#include "tree.h"

/* What the tree does not know of a thread. */
struct tally_thread {
	uint64_t *cpus; /* tally->nr_cpus of them */
	uint64_t kernel;
	int kernel_counter; /* a descriptor, or -1 */
	bool started;
};

struct tally {
	struct tree tree;
	struct tally_thread *threads; /* as many as the tree has, and in that order */
	unsigned int nr_threads;
	unsigned int nr_cpus; /* 0 unless the counts are split by CPU */
	uint64_t instructions;
	uint64_t kernel;
	bool has_kernel;
	int status; /* the program's, as a shell gives it */
};

/* Counts until the program ends, or an attached one until Ctrl-C. */
void tally_run(const struct options *options, bool per_cpu, struct tally *tally);
void tally_free(struct tally *tally);

#endif
