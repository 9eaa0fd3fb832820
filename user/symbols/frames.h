/* SPDX-License-Identifier: GPL-2.0 */
/* The calls that one address of code is in: its function, and those that were inlined there. */
#ifndef IBUDGET_SYMBOLS_FRAMES_H
#define IBUDGET_SYMBOLS_FRAMES_H

#include "symbols/symbols.h"

/* What is not known is NULL or 0. The strings are interned: they last, and == compares them. */
struct stack_frame {
	uint64_t pc; /* in a caller, within the call instruction */
	const char *function; /* demangled */
	const char *module; /* its path */
	const char *file;
	int line;
	bool is_inlined; /* into the next frame, which has the same pc */
	bool is_script; /* an interpreter runs it, so it has no pc and no module */
	bool is_users; /* it has a line, which is not the system's, a language's or a package's */
};

/* Appends one or more, innermost first. Cheap from the second time on. The system's have no lines. */
void frames_add(GArray *frames, const struct symbols *symbols, uint64_t pc);
/* Is @pc in a library of the system's, or in no file? */
bool frames_is_in_system(const struct symbols *symbols, uint64_t pc);
/* Is it the path of a source file that the user may have written? */
bool frames_is_users_file(const char *path);

#endif
