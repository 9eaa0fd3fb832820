/* SPDX-License-Identifier: GPL-2.0 */
/* The account of a failure as text. */
#ifndef IBUDGET_CLI_REPORT_TIMELINE_H
#define IBUDGET_CLI_REPORT_TIMELINE_H

#include <jansson.h>

/* Each preemption, each wait, and the turns with a column for each thread. */
void timeline_report(const json_t *turns, const json_t *waits);

#endif
