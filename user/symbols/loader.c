// SPDX-License-Identifier: GPL-2.0
#include <link.h>

#include "symbols/loader.h"

/* A static program has the loader's code in it, and the loader can be run as a program. */
static uint64_t loader_symbol(const struct symbols *symbols, const char *name)
{
	return symbols_address_of(symbols->loader ?: symbols->program, name);
}

uint64_t loader_hook(const struct symbols *symbols)
{
	return loader_symbol(symbols, "_dl_debug_state");
}

static bool is_at_rest(const struct symbols *symbols)
{
	struct r_debug state;

	if (!symbols->loader && !loader_symbol(symbols, "_rtld_global"))
		return true;
	return memory_read(&symbols->memory, loader_symbol(symbols, "_r_debug"), &state,
			   sizeof(state)) &&
	       state.r_map && state.r_state == RT_CONSISTENT;
}

static bool is_imported(const struct symbols *symbols, const char *name)
{
	for (const struct mapped *file = symbols->files; file; file = file->next) {
		struct binary_symbol symbol = { 0 };

		while (file->binary && binary_next_symbol(file->binary, name, &symbol)) {
			if (symbol.entry.st_shndx == SHN_UNDEF)
				return true;
		}
	}
	return false;
}

bool loader_has_all_libraries(const struct symbols *symbols)
{
	return symbols->program && is_at_rest(symbols) && !is_imported(symbols, "dlopen") &&
	       !is_imported(symbols, "dlmopen");
}

bool loader_is_finished(const struct symbols *symbols)
{
	static const char *const calls[] = { "execl",	 "execle", "execlp",  "execv",	"execve",
					     "execveat", "execvp", "execvpe", "fexecve" };

	/* A static program imports nothing: it contains what it calls. */
	if (!loader_has_all_libraries(symbols) || symbols_address_of(symbols->program, "execve"))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		if (is_imported(symbols, calls[i]))
			return false;
	}
	return true;
}
