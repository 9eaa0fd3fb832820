/* SPDX-License-Identifier: GPL-2.0 */
/* What a check has come to, as text, as JSON and as an exit status. */
#ifndef IBUDGET_CLI_REPORT_CHECK_H
#define IBUDGET_CLI_REPORT_CHECK_H

#include "search/check/check.h"

/* @path is that of the saved failure. Returns the exit status. */
int check_report(const struct check *check, const char *path, bool as_json);

#endif
