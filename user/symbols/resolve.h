/* SPDX-License-Identifier: GPL-2.0 */
/* From a location to its addresses in what a process has mapped just now. */
#ifndef IBUDGET_SYMBOLS_RESOLVE_H
#define IBUDGET_SYMBOLS_RESOLVE_H

#include "base/location.h"
#include "base/points.h"
#include "symbols/symbols.h"

#define EXPLANATION_SIZE 4096

struct resolution {
	struct points code;
	/* The location is an IFUNC: whatever one of these returns is its code too. */
	struct points resolvers;
	/* No library that is loaded later can add to it. */
	bool is_final;
	/* For a line without code: the next one in its file that has some, or 0. */
	int next_line;
	bool file_is_known;
	/* For an offset past the end of its symbol: the symbol's size. */
	uint64_t exceeded_size;
	/* A file cannot be read, so the first arrival may be at an address that is not here. */
	bool is_incomplete;
	/* Of that, or of what may have kept the location from being found. */
	char explanation[EXPLANATION_SIZE];
};

/* Cheap from the second time on, in whichever process has the same files. */
void resolve(const struct location *location, const struct symbols *symbols,
	     struct resolution *resolution);
/* Looks in the file @program now, so that the processes that the tool forks need not. */
void resolve_in_advance(const struct location *location, const char *program);
bool resolution_is_empty(const struct resolution *resolution);
/* Why @resolution is empty or incomplete, and the next step. The caller frees it. */
char *resolve_problem(const struct location *location, const struct resolution *resolution);

#endif
