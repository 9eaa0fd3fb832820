/* SPDX-License-Identifier: GPL-2.0 */
/* The code of an inlined copy of a function, which has no return to tell where it ends. */
#ifndef IBUDGET_SYMBOLS_SOURCE_INLINED_H
#define IBUDGET_SYMBOLS_SOURCE_INLINED_H

#include "symbols/symbols.h"

struct code_range {
	uint64_t start, end;
};

/* Does an inlined copy of @name begin at @pc? Then this adds its code to @ranges. */
bool inlined_ranges(const struct symbols *symbols, const char *name, uint64_t pc, GArray *ranges);

#endif
