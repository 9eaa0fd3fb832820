/* SPDX-License-Identifier: GPL-2.0 */
/* A picture of how a run's turns ended, with a column for each thread. It fits a screen. */
#ifndef IBUDGET_CLI_REPORT_TIMELINE_H
#define IBUDGET_CLI_REPORT_TIMELINE_H

#include <jansson.h>

/* @turns describes some of the run's @total. */
void timeline_report(const json_t *turns, size_t total);

#endif
