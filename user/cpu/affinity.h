/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The CPUs that a thread believes it may run on, and the one that it is on. They are numbered from 0,
 * and have nothing to do with the machine's.
 */
#ifndef IBUDGET_CPU_AFFINITY_H
#define IBUDGET_CPU_AFFINITY_H

#include "call/call.h"

/* Zero is the start: every CPU, and on the first. */
struct affinity {
	GBytes *mask; /* a cpu_set_t, or NULL for all */
	unsigned int cpu;
};

struct affinity affinity_copy(const struct affinity *affinity);
void affinity_free(struct affinity *affinity);
/* These answer a call, on a machine with @count CPUs. */
void affinity_get(const struct affinity *affinity, const struct call *call, size_t count);
void affinity_set(struct affinity *affinity, const struct call *call, size_t count);
void affinity_get_cpu(const struct affinity *affinity, const struct call *call);

#endif
