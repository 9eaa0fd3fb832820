/* SPDX-License-Identifier: GPL-2.0 */
/* What one file has for a location. The file remembers each answer, for every process. */
#ifndef IBUDGET_SYMBOLS_LOOKUP_H
#define IBUDGET_SYMBOLS_LOOKUP_H

#include "base/location.h"
#include "symbols/binary.h"

/* What a file is to a process. */
enum role {
	ROLE_PROGRAM,
	ROLE_LIBRARY,
	ROLE_LOADER,
};

struct answer {
	GArray *code; /* addresses in the file, perhaps with repeats */
	GArray *resolvers; /* of IFUNCs */
	bool has_symbol;
	bool file_is_known;
	int next_line; /* after one without code, or 0 */
	uint64_t exceeded_size; /* of a symbol that the offset is past */
	char *problem; /* why addresses may be missing, and the next step; or NULL */
};

/* For a symbol or a line. The result lasts as long as @binary. */
const struct answer *lookup(struct binary *binary, const struct location *location, enum role role);
/* The answer that @binary keeps for @question, which this takes. The caller fills in a new one. */
struct answer *lookup_remembered(struct binary *binary, char *question, bool *is_new);

#endif
