/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the text of a statement says of atomics. GCC's builtins and OpenMP's directives work on plain
 * types, and leave nothing in the debug information but their line.
 */
#ifndef IBUDGET_SYMBOLS_SOURCE_STATEMENT_H
#define IBUDGET_SYMBOLS_SOURCE_STATEMENT_H

#include <time.h>

#include "base/util.h"

/* Of an access. Where there are several signs, the greatest counts. */
enum nature {
	NATURE_PLAIN,
	NATURE_UNKNOWN,
	NATURE_ATOMIC,
};

/* The source files of one compilation unit, with their macros. Each is read when it is needed. */
struct sources {
	time_t built; /* a file that is much newer is not what was compiled */
	GPtrArray *directories; /* in which headers may be */
	GHashTable *atomic_names; /* of variables and members: to mention one is to load it */
	GHashTable *lines; /* by path */
	GHashTable *macros; /* their bodies, by name */
	bool lacks_header;
};

/* The caller then adds directories, which it gives away, and names, which must last. */
void sources_open(struct sources *sources, time_t built);
void sources_close(struct sources *sources);
/* Reads the file, and the macros of all that it includes. Returns whether it is there. */
bool sources_read(struct sources *sources, const char *path);
/* For a file that has been read. */
bool statement_declares_atomic(const struct sources *sources, const char *path, int line);
/* Of a load or a store with no lock, which belongs to @line of a file that has been read. */
enum nature statement_nature(const struct sources *sources, const char *path, int line,
			     bool writes);

#endif
