/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading a file's debug information. Code that the linker has dropped keeps its own, as if its
 * section were at address 0. If it is long, it then seems to lie over code that is there.
 */
#ifndef IBUDGET_SYMBOLS_DEBUGINFO_H
#define IBUDGET_SYMBOLS_DEBUGINFO_H

#include "symbols/binary.h"

/* A compilation unit, or the skeleton of a split one. Addresses are as DWARF has them. */
struct unit {
	const struct binary *binary;
	Dwarf_Die *die;
	Dwarf_Addr bias;
	Dwarf_Addr dropped_end; /* of what it has lost, or 0 */
};

/* NULL if there is none, or if it cannot be read, for which see the binary's debugfile.problem. */
Dwarf *debuginfo_load(struct binary *binary, Dwarf_Addr *bias);

/* Has @unit code at @address that the linker has kept? */
bool dropped_unit_has(const struct binary *binary, Dwarf_Die *unit, Dwarf_Addr address,
		      Dwarf_Addr bias);
struct unit dropped_in_unit(const struct binary *binary, Dwarf_Die *die, Dwarf_Addr bias);
/* Has a DW_TAG_subprogram code that the linker has kept? */
bool dropped_spares(const struct unit *unit, Dwarf_Die *function);

#endif
