/* SPDX-License-Identifier: GPL-2.0 */
/* Answering a system call in the kernel's place: random bytes, and the CPUs that a program sees. */
#ifndef IBUDGET_MODEL_ANSWERS_H
#define IBUDGET_MODEL_ANSWERS_H

#include "base/generator.h"
#include "model/call.h"

struct answers {
	struct generator generator;
	uint64_t cpus; /* 0 for as many as there are */
	bool affinity_was_set;
};

void answers_get_random(struct answers *answers, const struct call *call);
void answers_get_cpus(const struct answers *answers, const struct call *call);

#endif
