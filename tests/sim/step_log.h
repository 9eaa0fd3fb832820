/* SPDX-License-Identifier: GPL-2.0 */
/* The log of instructions, and libibudget's functions that read it. */
#ifndef IBUDGET_SIM_STEP_LOG_H
#define IBUDGET_SIM_STEP_LOG_H

#include "machine.h"

struct ibudget_log {
	GArray *records; /* NULL unless it is open */
	unsigned int capacity, taken;
};

void step_log_open(struct ibudget_log *log, unsigned int capacity);
/* For the @instruction that @task is about to carry out. */
void step_log_add(struct ibudget_log *log, const struct task *task,
		  const struct instruction *instruction);

#endif
