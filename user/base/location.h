/* SPDX-License-Identifier: GPL-2.0 */
/* A place in a program as people name it: symbol, symbol+0x1c, file.c:41 or an address. */
#ifndef IBUDGET_BASE_LOCATION_H
#define IBUDGET_BASE_LOCATION_H

#include "base/util.h"

struct location {
	enum {
		LOCATION_SYMBOL,
		LOCATION_LINE,
		LOCATION_ADDRESS
	} kind;
	const char *text; /* as it was typed */
	char *name; /* of the symbol or file; allocated */
	uint64_t number; /* the offset, line or address */
};

/* Returns NULL, or what is wrong and the next step, to follow the quoted text. */
const char *location_parse(const char *text, struct location *location);

static inline void location_free(struct location *location)
{
	g_free(location->name);
}

#endif
