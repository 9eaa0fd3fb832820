/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of a histogram, as JSON and as a table. */
#ifndef IBUDGET_CLI_REPORT_HISTOGRAM_H
#define IBUDGET_CLI_REPORT_HISTOGRAM_H

#include <jansson.h>

#include "base/util.h"

json_t *json_rows(const GArray *rows, bool sampled);
/* @heading is that of the names. */
void report_rows(const GArray *rows, const char *heading, uint64_t instructions, bool sampled);

#endif
