// SPDX-License-Identifier: GPL-2.0
#include <libiberty/demangle.h>
#undef ARRAY_SIZE /* util.h has its own */

#include "base/util.h"
#include "symbols/demangle.h"

static char *demangle_by(char *(*demangler)(const char *, int), const char *text, const char *ends)
{
	size_t length = strcspn(text, ends);
	g_autofree char *symbol = g_strndup(text, length);
	g_autofree char *name = demangler(symbol, DMGL_NO_OPTS);

	return name ? g_strconcat(name, text + length, NULL) : NULL;
}

/* Rust's older symbols pass for those of C++, and have dots in them. */
char *demangle(const char *text)
{
	return demangle_by(rust_demangle, text, "+@ ")		    ?:
		       demangle_by(cplus_demangle_v3, text, "+@. ") ?:
								      g_strdup(text);
}
