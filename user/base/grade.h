/* SPDX-License-Identifier: GPL-2.0 */
/* Why a count can be believed. */
#ifndef IBUDGET_BASE_GRADE_H
#define IBUDGET_BASE_GRADE_H

#include "base/util.h"

/* The best first, so that MAX() gives the grade of a sum. All but the last are true counts. */
enum grade {
	GRADE_STEPPED, /* no counter had a part in it */
	GRADE_VERIFIED, /* calibrated, and another run agrees */
	GRADE_CALIBRATED, /* by a counter that made no error on code of known length */
	GRADE_BOUNDED, /* within an error of the true count, or a lower bound of it */
};

extern const char *const grade_names[];

/* For the count of a single run. */
enum grade grade_of(bool is_true, bool is_by_counter);

#endif
