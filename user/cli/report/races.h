/* SPDX-License-Identifier: GPL-2.0 */
/* What a hunt for races has found. */
#ifndef IBUDGET_CLI_REPORT_RACES_H
#define IBUDGET_CLI_REPORT_RACES_H

#include "hunt/hunt.h"

/* Shows the output of a run in which ibudget has failed, if there is one. */
void races_report_output(const struct hunt *hunt);
/* Returns the exit status. */
int races_report(const struct hunt *hunt, bool as_json);

#endif
