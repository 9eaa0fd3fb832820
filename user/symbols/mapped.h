/* SPDX-License-Identifier: GPL-2.0 */
/* Which files a process really has its code from, whatever their paths lead to by now or here. */
#ifndef IBUDGET_SYMBOLS_MAPPED_H
#define IBUDGET_SYMBOLS_MAPPED_H

#include "proc/memory.h"
#include "proc/process.h"
#include "symbols/binary.h"

struct mapped {
	struct binary
		*binary; /* NULL if it is no ELF file, or lost. First, for binary_callbacks. */
	struct mapped *next; /* at a higher address */
	struct mapping line; /* the one that it was found by, less its path */
	char *path;
	uint64_t start, end;
	uint64_t bias; /* from the binary's addresses to the process's */
	bool is_lost; /* an ELF file that the tool has no way to open */
	Dwfl_Module *module; /* the caller's */
};

/*
 * Brings @list up to date, and opens the files that are new. Those that are no longer mapped move to
 * @gone. Returns whether anything has changed.
 */
bool mapped_update(const struct memory *memory, struct mapped **list, struct mapped **gone);
/* Is it still there, as far as can be told much faster than by an update? */
bool mapped_is_current(const struct memory *memory, const struct mapped *mapped);
void mapped_free(struct mapped *list);

#endif
