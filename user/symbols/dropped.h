/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Code that the linker has dropped keeps its debug information, as if its section were at address 0.
 * If it is long, it then seems to lie over code that is there.
 */
#ifndef IBUDGET_SYMBOLS_DROPPED_H
#define IBUDGET_SYMBOLS_DROPPED_H

#include "symbols/binary.h"

/* A compilation unit, or the skeleton of a split one. Addresses are as DWARF has them. */
struct unit {
	const struct binary *binary;
	Dwarf_Die *die;
	Dwarf_Addr bias;
	Dwarf_Addr dropped_end; /* of what it has lost, or 0 */
};

/* Moves its lines out of the way, in the tool's copy of .debug_line. Due before libdw reads any. */
void dropped_move_lines(const struct binary *binary, Elf_Data *section, Dwarf_Addr bias);

/* Has @unit code at @address that the linker has kept? */
bool dropped_unit_has(const struct binary *binary, Dwarf_Die *unit, Dwarf_Addr address,
		      Dwarf_Addr bias);
struct unit dropped_in_unit(const struct binary *binary, Dwarf_Die *die, Dwarf_Addr bias);
/* Has a DW_TAG_subprogram code that the linker has kept? */
bool dropped_spares(const struct unit *unit, Dwarf_Die *function);

#endif
