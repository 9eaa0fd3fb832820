/* SPDX-License-Identifier: GPL-2.0 */
/* What a search has come to, as text, as JSON and as an exit status. */
#ifndef IBUDGET_CLI_REPORT_SEARCH_H
#define IBUDGET_CLI_REPORT_SEARCH_H

#include "search/verdict.h"

/* Copies the output of the run that the verdict rests on, if there is one, to the tool's own. */
void search_report_output(const struct verdict *verdict);
json_t *search_as_json(const struct verdict *verdict);
/* Returns the exit status. */
int search_report(const struct verdict *verdict, bool as_json);

#endif
