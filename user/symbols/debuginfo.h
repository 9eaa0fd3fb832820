/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a file's debug information. */
#ifndef IBUDGET_SYMBOLS_DEBUGINFO_H
#define IBUDGET_SYMBOLS_DEBUGINFO_H

#include "symbols/binary.h"

/* NULL if there is none, or if it cannot be read, for which see the binary's debugfile.problem. */
Dwarf *debuginfo_load(struct binary *binary, Dwarf_Addr *bias);

#endif
