/* SPDX-License-Identifier: GPL-2.0 */
/* The files mapped into a process, and from an address to its symbol and source line. */
#ifndef IBUDGET_SYMBOLS_SYMBOLS_H
#define IBUDGET_SYMBOLS_SYMBOLS_H

#include "proc/tree.h"
#include "symbols/mapped.h"

/* One program image: after an execve, open it anew. Files are opened at once, and read when needed. */
struct symbols {
	struct memory memory; /* through a thread that is alive */
	struct mapped *files;
	Dwfl *dwfl; /* has a module for each file, for libdw's calls that take run-time addresses */
	Dwfl_Module *program;
	Dwfl_Module *loader; /* NULL in a static program */
	uint64_t entry;
	unsigned int version; /* never 0, and never the same for two sets of files */
	GHashTable *names; /* of places, by pc; only the program's own outlast a version */
	GHashTable *addresses; /* by such a name, in this version */
	const struct thread *unwound; /* libdw keeps its callbacks' argument for good */
};

/* What is not known is NULL or 0. The strings last until the next refresh. */
struct place {
	uint64_t pc;
	const char *module; /* its path */
	uint64_t module_offset; /* the address as objdump shows it */
	const char *symbol;
	uint64_t offset;
	const char *file;
	int line;
};

struct symbols *symbols_open(const struct memory *memory);
/* Takes in the libraries that were loaded or unloaded since. */
void symbols_refresh(struct symbols *symbols);
void symbols_close(struct symbols *symbols);

/* NULL for an address outside every file. */
Dwfl_Module *symbols_module_at(const struct symbols *symbols, uint64_t address);
/* NULL for NULL. */
const struct mapped *symbols_file(Dwfl_Module *module);
/* The compilation unit that has a line for @pc, or NULL. */
Dwarf_Die *symbols_unit_at(const struct symbols *symbols, uint64_t pc, Dwarf_Addr *bias);
/* Fills in all but the file and line, which cost far more. */
struct place symbols_place(const struct symbols *symbols, uint64_t pc);
void symbols_add_line(const struct symbols *symbols, struct place *place);
/* "parse+0x1c", or the address. The caller frees it. */
char *place_name(const struct place *place);
/* "parse+0x1c (app.c:41)", or as much as is known. The caller frees it. */
char *place_describe(const struct place *place);

/* "bank+48", or NULL where no symbol has that address. The caller frees it. */
char *symbols_name_data(const struct symbols *symbols, uint64_t address);
/* In hexadecimal, or NULL if @module is NULL or has none. The caller frees it. */
char *symbols_build_id(Dwfl_Module *module);
/* The address of what @module defines as @name, or 0. */
uint64_t symbols_address_of(Dwfl_Module *module, const char *name);

#endif
