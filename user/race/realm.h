/* SPDX-License-Identifier: GPL-2.0 */
/* Whose code an instruction is, and so what its accesses count for. */
#ifndef IBUDGET_RACE_REALM_H
#define IBUDGET_RACE_REALM_H

#include "symbols/symbols.h"

enum realm {
	REALM_PROGRAM, /* and any library but those below */
	REALM_CONTAINER, /* the C++ library's strings, lists and trees, which have no atomics */
	/* The accesses of these do not count. */
	REALM_RUNTIME, /* of C++ or OpenMP. Its calls to free() do. */
	REALM_C_LIBRARY,
	REALM_LOADER,
};

enum realm realm_of(const struct symbols *symbols, uint64_t pc);

#endif
