/* SPDX-License-Identifier: GPL-2.0 */
/* A function by what outlasts a rebuild, its name and its source, and where a build has its code. */
#ifndef IBUDGET_SYMBOLS_SOURCE_OUTLINE_H
#define IBUDGET_SYMBOLS_SOURCE_OUTLINE_H

#include "symbols/frames.h"
#include "symbols/source/inlined.h"

/*
 * Of a function or a variable, demangled: with no scope, template arguments, offset or suffix of a
 * compiler's. Builds differ in those. The caller frees it.
 */
char *outline_bare_name(const char *name);
/* The code of each copy in @file of the functions with that bare name, inlined or not, in order. */
GArray *outline_code(const struct mapped *file, const char *name);
/* The frame's line of source. NULL if that cannot be read, or is newer than the build. Allocated. */
char *outline_source(const struct symbols *symbols, const struct stack_frame *frame);

#endif
