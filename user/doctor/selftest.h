/* SPDX-License-Identifier: GPL-2.0 */
/* One real stop, of a loop whose registers tell how far it has come. */
#ifndef IBUDGET_DOCTOR_SELFTEST_H
#define IBUDGET_DOCTOR_SELFTEST_H

#include "base/util.h"
#include "lib/calibration/calibrate.h"

struct selftest {
	bool has_no_process; /* to stop */
	int error; /* an errno; if 0, the rest is filled in */
	struct ibudget_event event;
	uint64_t budget;
	uint64_t true_count;
};

/* With no @calibration, by stepping. */
struct selftest selftest_run(struct ibudget *handle, const struct calibration *calibration);

#endif
