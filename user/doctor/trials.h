/* SPDX-License-Identifier: GPL-2.0 */
/* Trials of the counter through the module, on one workload. Stepping gives the right answers. */
#ifndef IBUDGET_DOCTOR_TRIALS_H
#define IBUDGET_DOCTOR_TRIALS_H

#include "doctor/subject.h"
#include "lib/calibration/calibrate.h"

enum trial_kind {
	TRIAL_STEPPING, /* itself, against the known length of a lap */
	TRIAL_STOPS,
	TRIAL_BRANCH_STOPS,
	TRIAL_TOTALS, /* of long runs */
	TRIAL_BRANCH_TOTALS,
	NR_TRIAL_KINDS,
};

enum finding {
	FINDING_EXACT,
	FINDING_DOUBTED, /* right, and not called exact */
	FINDING_OFF, /* and not called exact */
	FINDING_LATE, /* an overshoot, which was reported */
	FINDING_WRONG, /* and called exact, or off by more than its bound */
	NR_FINDINGS,
};

struct score {
	uint64_t findings[NR_FINDINGS];
	uint64_t traps;
	int64_t largest_error; /* of a total */
};

/* Start with all but the first four zeroed. */
struct trials {
	struct ibudget *handle;
	GError **error;
	const struct workload *workload;
	const struct calibration *calibration; /* or NULL with no counter */
	unsigned int rounds;
	uint64_t laps; /* of a long run */
	struct score scores[NR_TRIAL_KINDS];
};

/* A few of each kind. Later rounds go further. Returns false at an error. */
bool trials_run_round(struct trials *trials);

#endif
