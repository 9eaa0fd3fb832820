/* SPDX-License-Identifier: GPL-2.0 */
/* Tells a file's instructions from the data among them, by what the file says of its functions. */
#ifndef IBUDGET_SYMBOLS_STARTS_H
#define IBUDGET_SYMBOLS_STARTS_H

#include <elfutils/libdw.h>

#include "base/util.h"

struct starts {
	Elf *elf;
	Dwarf_CFI *frames; /* or NULL */
	GArray *functions; /* by symbols and Go's table, in order; made when it is first needed */
	bool has_go_table;
};

struct starts starts_open(Elf *elf);
void starts_close(struct starts *starts);
/* Finds where an instruction starts, with nothing but instructions from there to @address. */
bool starts_find(struct starts *starts, uint64_t address, uint64_t *start);
/* After that has failed: does the file list its functions, so that what is in none is data? */
bool starts_are_complete(const struct starts *starts);

#endif
