/* SPDX-License-Identifier: GPL-2.0 */
/* The name that a library's function was called by. The code that an IFUNC picks has none of its own. */
#ifndef IBUDGET_RACE_IMPORTS_H
#define IBUDGET_RACE_IMPORTS_H

#include "symbols/symbols.h"

/*
 * A name that the file with the code at @caller imports, and that is bound to @entry by now; or NULL.
 * It lasts until the next refresh.
 */
const char *imports_name(const struct symbols *symbols, uint64_t caller, uint64_t entry);

#endif
