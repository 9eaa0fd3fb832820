/* SPDX-License-Identifier: GPL-2.0 */
/* The simulator's side of puppet.S. */
#ifndef IBUDGET_SIM_PUPPET_H
#define IBUDGET_SIM_PUPPET_H

#include <stdint.h>
#include <sys/types.h>

#include "layout.h"

/* A system call for the puppet to make. @data is at ERRAND_DATA meanwhile. */
struct errand {
	int64_t nr; /* and then the result */
	uint64_t args[5];
	int32_t data[4];
};

#define ERRAND_DATA (ERRAND_ADDRESS + offsetof(struct errand, data))

struct puppet {
	int ends[2];
	pid_t tids[MAX_THREADS]; /* once it has been met */
};

void puppet_open(struct puppet *puppet);
void puppet_close(struct puppet *puppet);
/* In the child that is about to become the puppet. */
void puppet_prepare(const struct puppet *puppet);
/* Waits until it has all its threads. */
void puppet_meet(struct puppet *puppet);
/* The call must succeed. Returns its result. */
int puppet_run(const struct puppet *puppet, struct errand *errand);

#endif
