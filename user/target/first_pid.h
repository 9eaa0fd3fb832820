/* SPDX-License-Identifier: GPL-2.0 */
/* The process ids that a program is given. docs/design/ids.md has the reasons. */
#ifndef IBUDGET_TARGET_FIRST_PID_H
#define IBUDGET_TARGET_FIRST_PID_H

#include "base/util.h"

/* What getppid() returns in the first process. To many programs, 1 means that they are orphans. */
#define PARENT_PID 100

/* All have five digits, and leave room for 12,000 more below the usual pid_max. */
#define LOWEST_FIRST_PID 10000
#define NR_FIRST_PIDS 10000
/* Near the golden section of that, and with no factor in common with it. */
#define FIRST_PID_STRIDE 6181

/* Numbers that are close give ids that are far apart, so that their children's differ too. */
static inline pid_t first_pid_for(uint64_t number)
{
	return LOWEST_FIRST_PID +
	       (pid_t)(number % NR_FIRST_PIDS * FIRST_PID_STRIDE % NR_FIRST_PIDS);
}

#endif
