/* SPDX-License-Identifier: GPL-2.0 */
/* From a thread that sleeps deep in a library to the line of the program that called it. */
#ifndef IBUDGET_SYMBOLS_UNWIND_H
#define IBUDGET_SYMBOLS_UNWIND_H

#include "symbols/symbols.h"

/* With its file and line. Where no frame is the program's own, the event's pc. */
struct place unwind_to_program(struct symbols *symbols, const struct thread *thread);
/* The event's own place, in any file, unless that is in a system header that the user has called. */
struct place unwind_from_header(struct symbols *symbols, const struct thread *thread);

#endif
