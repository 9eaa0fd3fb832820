/* SPDX-License-Identifier: GPL-2.0 */
/* What the dynamic loader tells debuggers. */
#ifndef IBUDGET_SYMBOLS_LOADER_H
#define IBUDGET_SYMBOLS_LOADER_H

#include "symbols/symbols.h"

/* The function that the loader calls around each change to its list of libraries, or 0. */
uint64_t loader_hook(const struct symbols *symbols);
/* Is everything loaded, with nothing in it that calls dlopen()? */
bool loader_has_all_libraries(const struct symbols *symbols);
/* Nor exec()? */
bool loader_is_finished(const struct symbols *symbols);

#endif
