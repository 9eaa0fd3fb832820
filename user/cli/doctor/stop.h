/* SPDX-License-Identifier: GPL-2.0 */
/* One real stop, of a loop whose registers tell how far it has come. */
#ifndef IBUDGET_CLI_STOP_H
#define IBUDGET_CLI_STOP_H

#include <stdint.h>

#include "calibration/calibrate.h"

struct stop {
	int error; /* an errno; if 0, the rest is filled in */
	struct ibudget_event event;
	uint64_t budget;
	uint64_t true_count;
};

/* With no @calibration, by stepping. */
struct stop stop_once(struct ibudget *handle, const struct calibration *calibration);

#endif
