// SPDX-License-Identifier: GPL-2.0
#include "base/grade.h"

const char *const grade_names[] = {
	[GRADE_STEPPED] = "stepped",
	[GRADE_VERIFIED] = "verified",
	[GRADE_CALIBRATED] = "calibrated",
	[GRADE_BOUNDED] = "bounded",
};

enum grade grade_of(bool is_true, bool is_by_counter)
{
	if (!is_true)
		return GRADE_BOUNDED;
	return is_by_counter ? GRADE_CALIBRATED : GRADE_STEPPED;
}
