/* SPDX-License-Identifier: GPL-2.0 */
/* A child that runs a workload under the module. Any two run the same instructions. */
#ifndef IBUDGET_DOCTOR_SUBJECT_H
#define IBUDGET_DOCTOR_SUBJECT_H

#include "base/util.h"
#include "lib/calibration/workload.h"

struct subject {
	struct ibudget *handle;
	GError **error;
	const struct workload *workload;
	uint64_t laps;
	size_t copy; /* as in a frame */
	/* The rest starts zeroed. */
	pid_t pid;
	struct ibudget_event event; /* its latest */
};

/* It is then held, with a count of 0. subject_end() is due whatever this returns. */
bool subject_start(struct subject *subject);
/* Lets it go on to its next event. The counts of @request are totals. */
bool subject_run(struct subject *subject, struct ibudget_request request);
void subject_end(struct subject *subject);

/* For any @child that arms itself, or else exits with the errno. Returns 0 or a negative errno. */
int await_event(struct ibudget *handle, pid_t child, struct ibudget_event *event);

#endif
