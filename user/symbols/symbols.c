// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "arch/arch.h"
#include "base/text.h"
#include "symbols/debuginfo.h"
#include "symbols/symbols.h"

const struct mapped *symbols_file(Dwfl_Module *module)
{
	void **data;

	return dwfl_module_info(module, &data, NULL, NULL, NULL, NULL, NULL, NULL) ? *data : NULL;
}

struct symbols *symbols_open(const struct memory *memory)
{
	struct symbols *symbols = g_new0(struct symbols, 1);

	symbols->memory = *memory;
	symbols->dwfl = must(dwfl_begin(&binary_callbacks));
	symbols->names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	symbols->addresses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	symbols_refresh(symbols);
	return symbols;
}

/* dwfl_addrmodule() takes an address past the last module for part of it. */
Dwfl_Module *symbols_module_at(const struct symbols *symbols, uint64_t address)
{
	Dwfl_Module *module = NULL;

	for (const struct mapped *file = symbols->files; file; file = file->next) {
		if (address >= file->start && address < file->end)
			module = file->module;
	}
	return module;
}

/* libdw keeps what it has read of a module that is reported again, and drops the others. */
static void report_files(struct symbols *symbols, bool with_new)
{
	dwfl_report_begin(symbols->dwfl);
	for (struct mapped *file = symbols->files; file; file = file->next) {
		void **data;

		if (!file->module && !with_new)
			continue;
		file->module =
			must(dwfl_report_module(symbols->dwfl, file->path, file->start, file->end));
		dwfl_module_info(file->module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
		*data = file;
	}
	dwfl_report_end(symbols->dwfl, NULL, NULL);
}

static gboolean is_outside_program(void *pc, void *name __always_unused, void *context)
{
	const struct symbols *symbols = context;

	return !symbols->program ||
	       symbols_module_at(symbols, GPOINTER_TO_SIZE(pc)) != symbols->program;
}

/* A process that has died, or hidden itself, has no modules: its places are addresses. */
void symbols_refresh(struct symbols *symbols)
{
	static unsigned int last_version;
	bool had_program = symbols->program;
	struct mapped *gone;

	if (!mapped_update(&symbols->memory, &symbols->files, &gone) && symbols->version)
		return;
	symbols->version = ++last_version;
	g_hash_table_remove_all(symbols->addresses);
	/* A new file may have the path and the addresses of one that is gone. */
	if (gone)
		report_files(symbols, false);
	report_files(symbols, true);
	mapped_free(gone);
	symbols->entry = process_auxv(symbols->memory.tid, AT_ENTRY);
	symbols->program = symbols_module_at(symbols, symbols->entry);
	symbols->loader = symbols_module_at(symbols, process_auxv(symbols->memory.tid, AT_BASE));
	if (had_program)
		g_hash_table_foreach_remove(symbols->names, is_outside_program, symbols);
	else
		g_hash_table_remove_all(symbols->names);
}

void symbols_close(struct symbols *symbols)
{
	dwfl_end(symbols->dwfl);
	mapped_free(symbols->files);
	g_hash_table_unref(symbols->names);
	g_hash_table_unref(symbols->addresses);
	g_free(symbols);
}

/*
 * For code that no symbol's size covers, libdw gives the last symbol with no size, which may be a
 * marker. This gives what it would without those: the last label of the section behind any function.
 */
static const char *label_before(Dwfl_Module *module, uint64_t pc, GElf_Word section,
				GElf_Off *offset)
{
	const char *label = NULL;
	GElf_Addr latest = 0;

	for (int i = 1, count = dwfl_module_getsymtab(module); i < count; i++) {
		GElf_Addr address;
		GElf_Word index;
		GElf_Sym symbol;
		const char *name =
			dwfl_module_getsym_info(module, i, &symbol, &address, &index, NULL, NULL);

		if (!name || !*name || index != section || address > pc || arch_is_marker(name))
			continue;
		address += symbol.st_size;
		if (address > latest || (address == latest && !symbol.st_size)) {
			latest = address;
			label = symbol.st_size ? NULL : name;
		}
	}
	*offset = pc - latest;
	return label;
}

static const char *symbol_at(Dwfl_Module *module, uint64_t pc, GElf_Off *offset)
{
	GElf_Word section;
	GElf_Sym symbol;
	const char *name = dwfl_module_addrinfo(module, pc, offset, &symbol, &section, NULL, NULL);

	return name && arch_is_marker(name) ? label_before(module, pc, section, offset) : name;
}

struct place symbols_place(const struct symbols *symbols, uint64_t pc)
{
	const struct mapped *file = symbols_file(symbols_module_at(symbols, pc));
	struct place place = { .pc = pc };
	GElf_Off offset;

	if (!file)
		return place;
	place.module = file->path;
	place.module_offset = pc - file->bias;
	if (file->binary)
		place.symbol = symbol_at(file->binary->module, place.module_offset, &offset);
	if (place.symbol)
		place.offset = offset;
	return place;
}

/* dwfl_module_addrdie() relies on .debug_aranges, which clang does not write. */
Dwarf_Die *symbols_unit_at(const struct symbols *symbols, uint64_t pc, Dwarf_Addr *bias)
{
	const struct mapped *file = symbols_file(symbols_module_at(symbols, pc));
	Dwarf_Die *unit = NULL;

	if (!file || !file->binary || !debuginfo_load(file->binary, bias))
		return NULL;
	while ((unit = dwfl_module_nextcu(file->binary->module, unit, bias))) {
		int line;

		*bias += file->bias;
		if (dropped_unit_has(file->binary, unit, pc - *bias, *bias - file->bias) &&
		    !dwarf_lineno(dwarf_getsrc_die(unit, pc - *bias), &line) && line)
			break;
	}
	return unit;
}

void symbols_add_line(const struct symbols *symbols, struct place *place)
{
	Dwarf_Addr bias;
	Dwarf_Die *unit = symbols_unit_at(symbols, place->pc, &bias);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, place->pc - bias) : NULL;

	if (row && !dwarf_lineno(row, &place->line))
		place->file = dwarf_linesrc(row, NULL, NULL);
}

char *place_name(const struct place *place)
{
	if (!place->symbol)
		return g_strdup_printf("0x%" PRIx64, place->pc);
	if (!place->offset)
		return g_strdup(place->symbol);
	return g_strdup_printf("%s+0x%" PRIx64, place->symbol, place->offset);
}

char *place_describe(const struct place *place)
{
	g_autofree char *code = place_name(place);

	if (place->file)
		return g_strdup_printf("%s (%s:%d)", code, basename(place->file), place->line);
	if (place->symbol)
		return g_strdup_printf("%s (%s)", code, basename(place->module));
	if (place->module)
		return g_strdup_printf("%s (%s+0x%" PRIx64 ")", code, basename(place->module),
				       place->module_offset);
	return g_steal_pointer(&code);
}

/* Zeroed data lies beyond what is mapped from its file, so each file is asked. */
char *symbols_name_data(const struct symbols *symbols, uint64_t address)
{
	for (const struct mapped *file = symbols->files; file; file = file->next) {
		const char *name;
		GElf_Off offset;
		GElf_Sym symbol;

		if (address < file->start ||
		    (address >= file->end && file->module != symbols->program))
			continue;
		name = dwfl_module_addrinfo(file->module, address, &offset, &symbol, NULL, NULL,
					    NULL);
		if (name && offset < symbol.st_size)
			return offset ? g_strdup_printf("%s+%" PRIu64, name, offset) :
					g_strdup(name);
	}
	return NULL;
}

char *symbols_build_id(Dwfl_Module *module)
{
	const unsigned char *bytes;
	GElf_Addr address;
	int size;

	if (!module || !dwfl_module_getelf(module, &address))
		return NULL;
	size = dwfl_module_build_id(module, &bytes, &address);
	return size > 0 ? text_as_hex(bytes, size) : NULL;
}

uint64_t symbols_address_of(Dwfl_Module *module, const char *name)
{
	const struct mapped *file = symbols_file(module);
	struct binary_symbol symbol = { 0 };
	uint64_t address = 0;

	/* Global symbols come last. */
	while (file && file->binary && binary_next_symbol(file->binary, name, &symbol)) {
		if (symbol.entry.st_shndx != SHN_UNDEF)
			address = symbol.address + file->bias;
	}
	return address;
}
