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
	GArray *extents; /* of the symbols, from which each offset gets its code */
	bool has_symbol;
	bool file_is_known;
	int next_line; /* after one without code, or 0 */
	uint64_t exceeded_size; /* of a symbol that the offset is past */
	char *problem; /* why addresses may be missing, and the next step; or NULL */
};

/* For a symbol or a line. The result holds until the next look-up. */
const struct answer *lookup(struct binary *binary, const struct location *location, enum role role);
/* The slots that are relocated to the IFUNC @name. @resolver is 0 unless it is @binary's own. */
const GArray *lookup_slots(struct binary *binary, const char *name, uint64_t resolver);

#endif
