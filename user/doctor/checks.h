/* SPDX-License-Identifier: GPL-2.0 */
/* The doctor's examination. */
#ifndef IBUDGET_DOCTOR_CHECKS_H
#define IBUDGET_DOCTOR_CHECKS_H

#include "base/clock.h"
#include "base/util.h"
#include "lib/calibration/calibrate.h"

#define MAX_CHECKS 20

enum check_status {
	CHECK_OK,
	CHECK_SKIPPED,
	CHECK_WARNING, /* budgets work, but slowly or inexactly */
	CHECK_FAILED,
};

struct check {
	const char *name;
	enum check_status status;
	char *detail;
	const char *remedy; /* or NULL */
};

struct examination {
	bool is_for_others; /* may be set: no check tells anything of the user */
	struct check checks[MAX_CHECKS];
	size_t count;
	struct ibudget *handle; /* NULL if the device cannot be opened */
	unsigned int info_flags; /* IBUDGET_I_*, if it can */
	bool has_counter;
	struct experiment experiment;
	enum clock_kind clock; /* the one that schedules get */
	bool exact;
};

void examine(struct examination *exam);
__printf(5, 6) void add_check(struct examination *exam, const char *name, enum check_status status,
			      const char *remedy, const char *format, ...);

#endif
