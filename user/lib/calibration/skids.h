/* SPDX-License-Identifier: LGPL-2.1 */
/* How late a counter's overflows come, in what it counts. For run_apart(). */
#ifndef IBUDGET_LIB_CALIBRATION_SKIDS_H
#define IBUDGET_LIB_CALIBRATION_SKIDS_H

#include "lib/calibration/meter.h"

/* For a calibration. */
#define SKID_SAMPLES 24

struct skids {
	uint64_t *samples; /* the least first, and the lost ones last */
	unsigned int count;
	unsigned int lost;
};

/* Fills in @count samples, with a meter that is not open. False with no counter to spare. */
bool skids_measure(struct skids *skids, const struct meter *meter);
/* What that @share of the overflows that came keep within. METER_MAX_SKID if none came. */
uint64_t skids_at(const struct skids *skids, double share);
/* A margin for all that were seen. */
uint64_t skids_cover(const struct skids *skids);

#endif
