/* SPDX-License-Identifier: GPL-2.0 */
/* What list and monitor share: their command line, and a budget in words and in JSON. */
#ifndef IBUDGET_CLI_REPORT_BUDGETS_H
#define IBUDGET_CLI_REPORT_BUDGETS_H

#include <jansson.h>

#include "base/number.h"
#include "cli/options.h"

_Noreturn void budgets_fail(int error);

const char *budget_state(const struct ibudget_budget *budget);
const char *budget_engine(const struct ibudget_budget *budget);
/* "-" if there is no limit. */
struct number_text budget_limit(const struct ibudget_budget *budget);
json_t *json_budget(const struct ibudget_budget *budget);

#endif
