/* SPDX-License-Identifier: GPL-2.0 */
/* C++ names for people to read. JSON and locations keep the symbol as it is. */
#ifndef IBUDGET_SYMBOLS_DEMANGLE_H
#define IBUDGET_SYMBOLS_DEMANGLE_H

/* A copy of @text, in which a leading C++ symbol is its name, with no parameters. */
char *demangle(const char *text);

#endif
