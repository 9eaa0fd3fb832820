// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>

#include "race/realm.h"
#include "symbols/spans.h"

static bool matches(const char *text, const char *const *patterns)
{
	while (text && *patterns && fnmatch(*patterns, text, 0))
		patterns++;
	return text && *patterns;
}

static bool is_in_container(const struct symbols *symbols, uint64_t pc)
{
	static const char *const containers[] = { "_ZNSt7__cxx1112basic_stringI*",
						  "_ZNKSt7__cxx1112basic_stringI*",
						  "_ZSt*_Rb_tree_*",
						  "_ZNSt8__detail15_List_node_base*", NULL };

	return matches(spans_place(symbols, pc).symbol, containers);
}

/* In a static program, only the lack of a line tells the library from its user. */
static bool is_linked_in(const struct symbols *symbols, uint64_t pc)
{
	uint64_t main_function = symbols_address_of(symbols->program, "main");
	Dwarf_Addr bias;

	return main_function && symbols_unit_at(symbols, main_function, &bias) &&
	       !symbols_unit_at(symbols, pc, &bias);
}

enum realm realm_of(const struct symbols *symbols, uint64_t pc)
{
	static const char *const c_library[] = { "libc.so*", "libc-*.so",  "libpthread[.-]*",
						 "libm.so*", "librt[.-]*", "ld-musl-*",
						 NULL };
	static const char *const runtimes[] = { "libgcc_s.so*", "libc++*.so*",	   "libatomic.so*",
						"libgomp*.so*", "libomp*.so*",	   "libiomp5.so*",
						"lib?san.so*",	"libgfortran.so*", NULL };
	const struct mapped *file = symbols_file(symbols_module_at(symbols, pc));
	const char *name = file ? basename(file->path) : NULL;

	if (!file)
		return REALM_PROGRAM;
	if (file->module == symbols->program)
		return !symbols->loader && is_linked_in(symbols, pc) ? REALM_C_LIBRARY :
								       REALM_PROGRAM;
	if (matches(name, c_library))
		return REALM_C_LIBRARY;
	if (file->module == symbols->loader)
		return REALM_LOADER;
	if (g_str_has_prefix(name, "libstdc++.so"))
		return is_in_container(symbols, pc) ? REALM_CONTAINER : REALM_RUNTIME;
	return matches(name, runtimes) ? REALM_RUNTIME : REALM_PROGRAM;
}
