/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * On a hybrid CPU a counter works on one kind of core, which is called big here. On the others a
 * thread is stepped. Intel gives the counter to its big cores; on Arm the choice is ours.
 */
#ifndef IBUDGET_LIB_CALIBRATION_CORES_H
#define IBUDGET_LIB_CALIBRATION_CORES_H

#include <sched.h>
#include <stdbool.h>
#include <sys/types.h>

#include "lib/calibration/family.h"
#include "os/procfs.h"

struct cores {
	char list[SYSFS_LINE_SIZE]; /* the big cores, like "0-7"; empty if all cores are alike */
	unsigned int pmu; /* their perf type, or 0 if an event that names none goes to them */
	struct cpu cpu;
};

const struct cores *cores_big(void);
/* That of the cores that have the counter. */
const struct cpu *this_cpu(void);
/* Keeps a thread on the big cores. False if it may run on none of them. */
bool cores_confine(pid_t tid, cpu_set_t *earlier);

#endif
