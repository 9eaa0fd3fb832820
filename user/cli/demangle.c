// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include <libiberty/demangle.h>
#undef ARRAY_SIZE /* util.h has its own */

#include "demangle.h"
#include "text.h"

char *demangle(const char *text)
{
	int length = (int)strcspn(text, "+@. ");
	char *symbol = text_format("%.*s", length, text);
	char *name = cplus_demangle_v3(symbol, DMGL_NO_OPTS);
	char *result = text_format("%s%s", name ?: symbol, text + length);

	free(name);
	free(symbol);
	return result;
}
