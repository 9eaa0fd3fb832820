// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "symbols/names.h"
#include "symbols/resolve.h"

/* Keeps the longest schedule that can be recorded below the largest that can be read. */
#define MAX_SYMBOL_LENGTH 80
/* gdb steps over a breakpoint by running a copy of the instruction at the program's entry. */
#define DISPLACED_STEP_BYTES 48

static char *name_for(const struct symbols *symbols, uint64_t pc)
{
	const struct mapped *file = symbols_file(symbols_module_at(symbols, pc));
	struct place place = { .pc = pc };

	if (!file || !file->binary)
		return place_name(&place);
	if (file->module == symbols->program)
		place = symbols_place(symbols, pc);
	if (!place.symbol || strlen(place.symbol) > MAX_SYMBOL_LENGTH)
		return g_strdup_printf("%s+0x%" PRIx64, basename(file->path), pc - file->bias);
	return place_name(&place);
}

/* Names are kept, since looking a symbol up takes longer than a turn. */
const char *names_place(struct symbol_cache *cache, const struct thread *thread, uint64_t pc)
{
	struct symbols *symbols = symbol_cache_get(cache, thread);
	const struct mapped *file = symbols_file(symbols_module_at(symbols, pc));
	void *key = GSIZE_TO_POINTER(pc);

	if (cache->is_under_debugger && pc - symbols->entry < DISPLACED_STEP_BYTES)
		return NULL;
	/* A library may have given way to another at the same address. */
	if (file ? file->module != symbols->program && !mapped_is_current(&symbols->memory, file) :
		   !g_hash_table_contains(symbols->names, key))
		symbols_refresh(symbols);
	if (!g_hash_table_contains(symbols->names, key))
		g_hash_table_insert(symbols->names, key, name_for(symbols, pc));
	return g_hash_table_lookup(symbols->names, key);
}

static void resolve_text(const char *text, const struct symbols *symbols,
			 struct resolution *resolution)
{
	struct location location __cleanup(location_free) = { 0 };

	if (location_parse(text, &location))
		*resolution = (struct resolution){ 0 };
	else
		resolve(&location, symbols, resolution);
}

/* A bare name also stands for inlined copies. Allocated. */
static char *with_offset(const char *place)
{
	return g_strconcat(place, strpbrk(place, "+:") || g_ascii_isdigit(*place) ? "" : "+0x0",
			   NULL);
}

static bool is_current(const struct symbols *symbols, uint64_t pc)
{
	const struct mapped *file = symbols_file(symbols_module_at(symbols, pc));

	return !file || file->module == symbols->program ||
	       mapped_is_current(&symbols->memory, file);
}

uint64_t names_address(struct symbol_cache *cache, const struct thread *thread, const char *text)
{
	struct symbols *symbols = symbol_cache_get(cache, thread);
	uint64_t pc = GPOINTER_TO_SIZE(g_hash_table_lookup(symbols->addresses, text));
	g_autofree char *sole = NULL;
	struct resolution resolution;

	if (pc && is_current(symbols, pc))
		return pc;
	sole = with_offset(text);
	symbols_refresh(symbols);
	resolve_text(sole, symbols, &resolution);
	pc = resolution.code.count == 1 && !resolution.resolvers.count ? resolution.code.at[0].pc :
									 0;
	g_hash_table_insert(symbols->addresses, g_strdup(text), GSIZE_TO_POINTER(pc));
	return pc;
}

char *names_bare_address(uint64_t pc)
{
	return g_strdup_printf("0x%" PRIx64, pc);
}

/* Static functions may share a name. */
char *names_sole_place(struct symbol_cache *cache, const struct thread *thread, uint64_t pc)
{
	const char *place = names_place(cache, thread, pc);
	g_autofree char *text = place ? with_offset(place) : NULL;
	const struct symbols *symbols = symbol_cache_get(cache, thread);
	const struct mapped *program;

	if (!place || names_address(cache, thread, text) == pc)
		return g_steal_pointer(&text);
	program = symbols_file(symbols->program);
	if (program && symbols_module_at(symbols, pc) == symbols->program)
		pc -= program->bias;
	return names_bare_address(pc);
}

bool names_is_at(struct symbol_cache *cache, const struct thread *thread, const char *text)
{
	const char *place = names_place(cache, thread, thread->event.pc);
	struct resolution resolution;

	if (!place || !strcmp(place, text))
		return true;
	/* It may be another name for the same place. */
	if (names_address(cache, thread, text) == thread->event.pc)
		return true;
	resolve_text(text, symbol_cache_fresh(cache, thread), &resolution);
	return points_have(&resolution.code, thread->event.pc);
}

char *names_describe(struct symbol_cache *cache, const struct thread *thread)
{
	const struct symbols *symbols = symbol_cache_fresh(cache, thread);
	struct place place = symbols_place(symbols, thread->event.pc);

	symbols_add_line(symbols, &place);
	return place_describe(&place);
}
