/* SPDX-License-Identifier: GPL-2.0 */
/* From a held thread to the calls that it is in. */
#ifndef IBUDGET_SYMBOLS_UNWIND_H
#define IBUDGET_SYMBOLS_UNWIND_H

#include "symbols/symbols.h"

#define MAX_CALLS 128

/* The thread's pc, and then an address within each call instruction, innermost first. */
struct calls {
	unsigned int count;
	uint64_t pcs[MAX_CALLS];
};

/* Looks no name up, which costs far more. */
struct calls unwind(struct symbols *symbols, const struct thread *thread);
/* With its file and line. Where no frame is the program's own, the event's pc. */
struct place unwind_to_program(struct symbols *symbols, const struct thread *thread);
/* The event's own place, in any file, unless that is library code that the user has called. */
struct place unwind_from_header(struct symbols *symbols, const struct thread *thread);

#endif
