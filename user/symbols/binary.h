/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One ELF file, and all that has been read from it. Every process that has the file mapped shares
 * this, so its addresses are those that objdump shows.
 */
#ifndef IBUDGET_SYMBOLS_BINARY_H
#define IBUDGET_SYMBOLS_BINARY_H

#include <sys/stat.h>

#include "symbols/debugfile.h"

struct binary {
	struct binary *next;
	struct binary *self; /* for binary_callbacks */
	unsigned int users;
	int fd; /* -1 for an image from memory */
	void *image;
	struct stat file; /* as it was when it was opened */
	int root; /* of the first process that had it, if that is not the tool's; or -1 */
	Elf *elf;
	uint64_t start, end; /* of its segments */
	Dwfl_Callbacks callbacks;
	Dwfl *dwfl;
	Dwfl_Module *module;
	struct debugfile debugfile;

	/* Each of these is made when it is first needed. */
	uint32_t *hashes; /* of the symbols' names */
	int nr_symbols;
	bool has_loaded_dwarf;
	GArray *copies; /* of functions */
	GArray *copy_hashes; /* apart, so that a search reads little memory */
	char *copies_problem; /* why some may be missing */
	GArray *spans; /* between the edges of symbols */
	GHashTable *answers; /* by their questions */
	GHashTable *frames; /* by address */
};

/* A symbol, in a search by name. Start with it zeroed. */
struct binary_symbol {
	int index;
	const char *name;
	GElf_Addr address;
	GElf_Sym entry;
};

/* Returns NULL if @path leads to no ELF file with segments. @name is its path for a process. */
struct binary *binary_get(const char *path, const char *name);
/* The same for allocated bytes, which it takes. */
struct binary *binary_from_image(void *image, size_t size, const char *name);
/* Debug files are also to be looked for below the directory @root, where the file is @inner. */
void binary_set_root(struct binary *binary, const char *root, const char *inner);
/* Accepts NULL. */
void binary_put(struct binary *binary);
/* Has the file been written to since it was opened? */
bool binary_has_changed(const struct binary *binary);
/* For modules whose user data is the address of a pointer to their binary, or of a null one. */
extern const Dwfl_Callbacks binary_callbacks;

/* Goes on to the next symbol, defined or not, that is @name. Returns false after the last. */
bool binary_next_symbol(struct binary *binary, const char *name, struct binary_symbol *symbol);
/* The name of the section of code that @address is in, or NULL. */
const char *binary_code_section(const struct binary *binary, uint64_t address);

/* Is @symbol, less any @VERSION, @name? */
bool symbol_is(const char *symbol, const char *name);
/* Leaves out a version and a template's arguments. */
uint32_t symbol_hash(const char *name);

static inline void addresses_add(GArray *addresses, uint64_t address)
{
	g_array_append_val(addresses, address);
}

#endif
