/* SPDX-License-Identifier: GPL-2.0 */
/* Where each copy of a function begins, inlined or not, according to the debug information. */
#ifndef IBUDGET_SYMBOLS_FUNCTIONS_H
#define IBUDGET_SYMBOLS_FUNCTIONS_H

#include "symbols/binary.h"

/*
 * Adds the copies of @name to @code, which has the addresses of its symbols so far. Returns NULL, or
 * why some may be missing and the next step. The first call for a binary reads all of its functions.
 */
const char *functions_find(struct binary *binary, const char *name, GArray *code);
/* Finds the innermost copy that has @address, which is as DWARF has it, in @unit or its split part. */
bool functions_innermost(struct binary *binary, Dwarf_Die *unit, Dwarf_Addr address,
			 Dwarf_Die *copy);

#endif
