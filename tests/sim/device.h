/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libibudget's functions over the simulated machine, in place of those over /dev/ibudget. A thread
 * runs inside ibudget_rearm(). What the ABI does not allow the tool to ask ends the test.
 */
#ifndef IBUDGET_SIM_DEVICE_H
#define IBUDGET_SIM_DEVICE_H

#include <linux/ibudget.h>
#include <stdio.h>

#include "program.h"
#include "trace.h"

/* What the next run is to be like. A search's workers inherit it. */
struct simulation {
	struct program program;
	GArray *trace; /* of the latest run in this process */
	FILE *traces; /* or NULL: each run adds a line with its trace, in whichever process */
	long recvmmsg, epoll_pwait2; /* other numbers for those calls, or 0 */

	/* Faults, each 0 for none: */
	int open_errno, arm_errno;
	unsigned int refused_call; /* which of the other calls fails with ENOMEM */
	unsigned int gap_turn; /* which turn ends with the event @gap */
	enum ibudget_event_type gap;
	unsigned int late_turn; /* which turn goes on for one instruction or branch too many */

	unsigned int calls; /* that the latest run has made, of those that can be refused */
	unsigned int passes; /* from one leg of a relay to the next, in the latest run */
	unsigned int open_handles;
};

extern struct simulation simulation;

struct ibudget;

/*
 * As a debugger's stop and continue: each blocked thread leaves its call, and all make it again in
 * the @order of their numbers, which ends with 0.
 */
void device_stop_and_continue(struct ibudget *handle, const unsigned int *order);

#endif
