// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ifunc.h"
#include "resolve.h"
#include "text.h"

struct search {
	const struct location *location;
	const struct symbols *symbols;
	struct resolution *found;
	Dwfl_Module *module;
	Dwarf_Addr bias; /* of the module's DWARF */
};

/* Functions that the linker dropped keep their debug information, with addresses near 0. */
static void add_dwarf_address(struct search *search, Dwarf_Addr address)
{
	if (symbols_code_section(search->module, address + search->bias))
		points_add(&search->found->code, address + search->bias);
}

static void search_symbols(struct search *search)
{
	const struct location *location = search->location;

	for (int i = dwfl_module_getsymtab(search->module) - 1; i > 0; i--) {
		GElf_Addr address;
		GElf_Sym symbol;
		const char *name = dwfl_module_getsym_info(search->module, i, &symbol, &address,
							   NULL, NULL, NULL);

		if (!symbol_is(name, location->name) || symbol.st_shndx == SHN_UNDEF ||
		    !symbols_code_section(search->module, address))
			continue;
		/* The loader has private copies of strlen, mmap and others, which nobody means. */
		if (search->module == search->symbols->loader &&
		    GELF_ST_BIND(symbol.st_info) == STB_LOCAL && !strstr(name, "dl_"))
			continue;
		if (GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC) {
			struct ifunc ifunc = { location->name, search->module, address };

			points_add(&search->found->resolvers, address);
			address = ifunc_bound_code(search->symbols, &ifunc);
		} else if (symbol.st_size && location->number >= symbol.st_size) {
			search->found->exceeded_size = symbol.st_size;
			continue;
		}
		if (address)
			points_add(&search->found->code, address + location->number);
	}
}

static void add_entry(struct search *search, Dwarf_Die *function)
{
	Dwarf_Addr entry, base, end;

	if (!dwarf_entrypc(function, &entry) || dwarf_ranges(function, 0, &base, &entry, &end) > 0)
		add_dwarf_address(search, entry);
}

static int add_inlined_copy(Dwarf_Die *copy, void *search)
{
	add_entry(search, copy);
	return DWARF_CB_OK;
}

static int search_function(Dwarf_Die *function, void *context)
{
	struct search *search = context;

	if (!symbol_is(dwarf_diename(function), search->location->name))
		return DWARF_CB_OK;
	if (dwarf_func_inline(function))
		dwarf_func_inline_instances(function, add_inlined_copy, search);
	else
		add_entry(search, function);
	return DWARF_CB_OK;
}

/* Finds what has no symbol of its name: inlined copies, clones, and C++ functions. */
static void search_functions(struct search *search)
{
	Dwarf_Die *unit = NULL;

	while ((unit = dwfl_module_nextcu(search->module, unit, &search->bias)))
		dwarf_getfuncs(unit, search_function, search, 0);
}

static bool ends_with_path(const char *path, const char *tail)
{
	size_t length = strlen(path), tail_length = strlen(tail);

	return length >= tail_length && !strcmp(path + length - tail_length, tail) &&
	       (length == tail_length || path[length - tail_length - 1] == '/');
}

static bool is_same_file(const char *path, const char *other)
{
	struct stat a, b;

	return !stat(path, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool is_file(Dwarf_Die *unit, const char *path, const char *name)
{
	Dwarf_Attribute attribute;
	const char *directory;
	char *full;
	bool same;

	while (!strncmp(name, "./", 2))
		name += 2;
	if (!path || strcmp(basename(path), basename(name)) != 0)
		return false;
	directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	full = *path == '/' || !directory ? text_format("%s", path) :
					    text_format("%s/%s", directory, path);
	same = ends_with_path(full, name) || is_same_file(full, name);
	free(full);
	return same;
}

static void search_row(struct search *search, Dwarf_Die *unit, Dwarf_Line *row)
{
	struct resolution *found = search->found;
	int wanted = (int)search->location->number;
	bool is_statement, is_end;
	Dwarf_Addr address;
	int line;

	if (dwarf_linebeginstatement(row, &is_statement) || !is_statement ||
	    dwarf_lineendsequence(row, &is_end) || is_end || dwarf_lineno(row, &line) ||
	    dwarf_lineaddr(row, &address) ||
	    !is_file(unit, dwarf_linesrc(row, NULL, NULL), search->location->name))
		return;
	found->file_is_known = true;
	if (line == wanted)
		add_dwarf_address(search, address);
	else if (line > wanted && (!found->next_line || line < found->next_line))
		found->next_line = line;
}

static void search_lines(struct search *search)
{
	Dwarf_Die *unit = NULL;

	while ((unit = dwfl_module_nextcu(search->module, unit, &search->bias))) {
		Dwarf_Lines *rows;
		size_t count;

		if (dwarf_getsrclines(unit, &rows, &count))
			continue;
		for (size_t i = 0; i < count; i++)
			search_row(search, unit, dwarf_onesrcline(rows, i));
	}
}

static void search_module(struct search *search, Dwfl_Module *module)
{
	search->module = module;
	if (search->location->kind == LOCATION_LINE)
		search_lines(search);
	else
		search_symbols(search);
}

/* objdump and nm show a position-independent program's addresses as if it were loaded at 0. */
static uint64_t run_time_address(const struct symbols *symbols, uint64_t address)
{
	Dwarf_Addr bias;

	if (symbols->program && dwfl_module_getelf(symbols->program, &bias) &&
	    symbols_code_section(symbols->program, address + bias))
		return address + bias;
	return address;
}

/* libc.so.6+0x8f3d2: an address as objdump shows it in that file. */
static bool search_module_names(struct search *search)
{
	for (size_t i = 0; search->location->number && i < search->symbols->nr_modules; i++) {
		Dwfl_Module *module = search->symbols->modules[i];
		const char *path =
			dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

		if (strcmp(basename(path), search->location->name) != 0 ||
		    !dwfl_module_getelf(module, &search->bias))
			continue;
		search->module = module;
		add_dwarf_address(search, search->location->number);
	}
	return search->found->code.count;
}

bool resolution_is_empty(const struct resolution *resolution)
{
	return !resolution->code.count && !resolution->resolvers.count;
}

void resolve(const struct location *location, const struct symbols *symbols,
	     struct resolution *resolution)
{
	struct search search = { .location = location, .symbols = symbols, .found = resolution };

	*resolution = (struct resolution){ .is_final = true };
	if (location->kind == LOCATION_ADDRESS) {
		points_add(&resolution->code, run_time_address(symbols, location->number));
		return;
	}
	/* The program comes first, which also spares reading the libraries' debug information. */
	if (symbols->program) {
		search_module(&search, symbols->program);
		resolution->is_final =
			!resolution_is_empty(resolution) || resolution->file_is_known;
		if (location->kind == LOCATION_SYMBOL && !location->number &&
		    !resolution->resolvers.count)
			search_functions(&search);
		if (resolution->is_final)
			return;
	}
	if (location->kind == LOCATION_SYMBOL && search_module_names(&search)) {
		resolution->is_final = true;
		return;
	}
	for (size_t i = 0; i < symbols->nr_modules; i++) {
		if (symbols->modules[i] != symbols->program)
			search_module(&search, symbols->modules[i]);
	}
}

char *resolve_problem(const struct location *location, const struct resolution *resolution)
{
	if (resolution->exceeded_size)
		return text_format("'%s' is past the end of %s; use an offset below 0x%" PRIx64,
				   location->text, location->name, resolution->exceeded_size);
	if (location->kind == LOCATION_SYMBOL)
		return text_format(
			"no function '%s' in the program or its libraries; check the name with nm, or give an address",
			location->name);
	if (resolution->next_line)
		return text_format("'%s' has no code; the next line that has some is %d",
				   location->text, resolution->next_line);
	if (resolution->file_is_known)
		return text_format("'%s' is past the file's last code; choose an earlier line",
				   location->text);
	return text_format(
		"no line information for '%s' in the program or its libraries; check the name, and build with -g",
		location->text);
}
