/* SPDX-License-Identifier: GPL-2.0 */
/* Functions such as strlen, whose symbol is a resolver that picks the code for this CPU. */
#ifndef IBUDGET_SYMBOLS_IFUNC_H
#define IBUDGET_SYMBOLS_IFUNC_H

#include "symbols/symbols.h"

struct ifunc {
	const char *name;
	const struct mapped *file;
	uint64_t resolver; /* its address in that file */
};

/* The code that the resolver has picked, read from a relocated slot; 0 if none is filled yet. */
uint64_t ifunc_bound_code(const struct symbols *symbols, const struct ifunc *ifunc);

#endif
