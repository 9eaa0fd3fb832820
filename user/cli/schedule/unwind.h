/* SPDX-License-Identifier: GPL-2.0 */
/* From a thread that sleeps deep in a library to the line of the program that called it. */
#ifndef IBUDGET_CLI_UNWIND_H
#define IBUDGET_CLI_UNWIND_H

#include <ibudget.h>

#include "symbols.h"

/* With its file and line. Where no frame is the program's own, the event's pc. */
struct place unwind_to_program(const struct symbols *symbols, const struct ibudget_event *event);
/* The event's own place, in any file, unless that is in a system header that the user has called. */
struct place unwind_from_header(const struct symbols *symbols, const struct ibudget_event *event);

#endif
