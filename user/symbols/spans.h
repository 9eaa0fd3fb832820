/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For very many look-ups. libdw reads a whole symbol table for each. But its answer can change only
 * where a symbol or a section begins or ends, so it is asked once for each span between two such edges.
 */
#ifndef IBUDGET_SYMBOLS_SPANS_H
#define IBUDGET_SYMBOLS_SPANS_H

#include "symbols/symbols.h"

/* As symbols_place(). */
struct place spans_place(const struct symbols *symbols, uint64_t pc);

#endif
