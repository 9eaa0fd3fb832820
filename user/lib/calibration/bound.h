/* SPDX-License-Identifier: LGPL-2.1 */
/* From a model's errors to the most that a program's count can be off by. */
#ifndef IBUDGET_LIB_CALIBRATION_BOUND_H
#define IBUDGET_LIB_CALIBRATION_BOUND_H

#include "lib/calibration/model_errors.h"

#define MILLION 1000000
/* An error_per_million that holds for any overcount, which is a part of the reading. */
#define ANY_OVERCOUNT MILLION

/* Returns false for a counter that is too far out to be of use. */
bool set_bound(struct ibudget_calibration *counter, const struct model_errors *errors);

#endif
