// SPDX-License-Identifier: GPL-2.0
#include <libiberty/demangle.h>
#undef ARRAY_SIZE /* util.h has its own */

#include "base/util.h"
#include "symbols/demangle.h"

char *demangle(const char *text)
{
	size_t length = strcspn(text, "+@. ");
	g_autofree char *symbol = g_strndup(text, length);
	g_autofree char *name = cplus_demangle_v3(symbol, DMGL_NO_OPTS);

	return g_strconcat(name ?: symbol, text + length, NULL);
}
