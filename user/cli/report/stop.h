/* SPDX-License-Identifier: GPL-2.0 */
/* The report of --after and --at. */
#ifndef IBUDGET_CLI_REPORT_STOP_H
#define IBUDGET_CLI_REPORT_STOP_H

#include "budget/budget.h"
#include "cli/verify.h"

/* For the @thread that budget_run() has given, while that is still held. Returns whether it is exact. */
bool report_stop(struct budget *budget, const struct thread *thread, enum verification verification,
		 const struct options *options);

#endif
