/* SPDX-License-Identifier: GPL-2.0 */
/* C++ and Rust names for people to read. Locations keep the symbol as it is. */
#ifndef IBUDGET_SYMBOLS_DEMANGLE_H
#define IBUDGET_SYMBOLS_DEMANGLE_H

/* A copy of @text, in which a leading mangled symbol is its name, with no parameters. */
char *demangle(const char *text);

#endif
