/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the file that has an ELF file's debug information, and saying why it cannot be read. */
#ifndef IBUDGET_SYMBOLS_DEBUGFILE_H
#define IBUDGET_SYMBOLS_DEBUGFILE_H

#include <elfutils/libdwfl.h>

#include "base/util.h"

/* The strings are allocated. */
struct debugfile {
	Elf *elf; /* whose information is wanted */
	char *path; /* of that, for the first process that had it */
	char *inner_path; /* the tool's way there through that process's root, or NULL */
	char *directories; /* where files are kept by build id */
	/* What the search has come across: */
	char *stale; /* the name of a .gnu_debuglink file of another build */
	char *problem; /* why the information, which exists, cannot be read */
	bool has_file;
};

/*
 * For libdw's find_debuginfo callback, in a @module of the file. Looks beside the file, then by build
 * id. libdw's standard search would go on to the network.
 */
int debugfile_find(struct debugfile *search, Dwfl_Module *module, const char *link, GElf_Word crc,
		   char **found);
/* Notes what @elf has of it. */
void debugfile_inspect(struct debugfile *search, Elf *elf);
/* Is it in the file or beside it, and so the same for everyone who has this build? */
bool debugfile_is_own(struct debugfile *search);
void debugfile_free(struct debugfile *search);

/* The next section after @section that has DWARF in it, or NULL. */
Elf_Scn *debugfile_next_section(Elf *elf, Elf_Scn *section, const char **name);
/* Is a part of it compressed in a way that this libelf does not know? */
bool debugfile_is_undecodable(Elf *elf);
/* Does it share entries through a dwz file that is missing or of another build? Returns its name. */
const char *debugfile_missing_share(Dwarf *dwarf);
/* In hex, or NULL if @elf has none. The caller frees it. */
char *debugfile_build_id(Elf *elf);

#endif
