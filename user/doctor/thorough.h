/* SPDX-License-Identifier: GPL-2.0 */
/* doctor --thorough: minutes of trials, for errors and skids that are too rare for a calibration. */
#ifndef IBUDGET_DOCTOR_THOROUGH_H
#define IBUDGET_DOCTOR_THOROUGH_H

#include "doctor/checks.h"
#include "doctor/trials.h"
#include "lib/calibration/skids.h"

struct thorough {
	struct skids instruction_skids, branch_skids; /* with a count of 0 if not measured */
	struct trials trials[MAX_WORKLOADS]; /* with no workload for one that was not tried */
	unsigned int rounds;
	double seconds;
};

/* Comes after examine(), and adds a check of its own. It begins no round after @seconds. */
void examine_thoroughly(struct examination *exam, double seconds, struct thorough *thorough);

#endif
