/* SPDX-License-Identifier: LGPL-2.1 */
/* Finds an event that counts branches exactly, and how late its overflows come. For run_apart(). */
#ifndef IBUDGET_LIB_CALIBRATION_BRANCHES_H
#define IBUDGET_LIB_CALIBRATION_BRANCHES_H

#include "lib/calibration/model_errors.h"

/* What is known of the counter of branches. All zero if there is none that is exact. */
struct branch_calibration {
	enum ibudget_branch_event event;
	/* In a virtual machine, whose host may stop it unannounced, the event is here instead. */
	enum ibudget_branch_event untrusted_event;
	uint64_t margin; /* which all but a rare overflow keep within */
	uint64_t safe_margin; /* which all are taken to */
};

struct branch_trial {
	enum ibudget_branch_event event; /* the last that has counted anything, or 0 */
	struct model_errors errors; /* of that one */
	uint64_t skid; /* the most that was seen, if it made none */
	bool is_interrupted; /* it found no counter to spare */
};

/* Tries the events of this CPU's family. @trial starts zeroed. */
struct branch_calibration branches_calibrate(struct branch_trial *trial, unsigned int pmu,
					     char *memory);

#endif
