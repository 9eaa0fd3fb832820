/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBUDGET_CLI_REPORT_THOROUGH_H
#define IBUDGET_CLI_REPORT_THOROUGH_H

#include <jansson.h>

#include "doctor/thorough.h"

json_t *json_thorough(const struct thorough *thorough);

#endif
