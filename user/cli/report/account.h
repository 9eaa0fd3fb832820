/* SPDX-License-Identifier: GPL-2.0 */
/* A failing run in words: its preemptions, its waits, its turns and its race. It fits a screen. */
#ifndef IBUDGET_CLI_REPORT_ACCOUNT_H
#define IBUDGET_CLI_REPORT_ACCOUNT_H

#include "search/finding.h"

void account_report(const struct finding *finding);

#endif
