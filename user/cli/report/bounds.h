/* SPDX-License-Identifier: GPL-2.0 */
/* What an exhaustive search has shown under which assumptions, and where a search has put signals. */
#ifndef IBUDGET_CLI_REPORT_BOUNDS_H
#define IBUDGET_CLI_REPORT_BOUNDS_H

#include "search/verdict.h"

/* The fields that any search has for that. */
json_t *bounds_as_json(const struct verdict *verdict);
/* For one that has found no failure. */
void bounds_report(const struct verdict *verdict);
/* A line for each signal that the search has placed. */
void bounds_report_signals(const struct finding *failure);

#endif
