// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/log.h"
#include "symbols/debuginfo.h"
#include "symbols/functions.h"
#include "symbols/lookup.h"

struct file_search {
	struct binary *binary;
	const struct location *location;
	enum role role;
	struct answer *found;
	Dwarf_Addr bias; /* of the DWARF */
};

struct extent {
	uint64_t address;
	uint64_t size; /* or 0 if it is unknown */
};

static void search_symbols(struct file_search *search)
{
	const struct location *location = search->location;
	struct binary_symbol symbol = { 0 };
	struct answer *found = search->found;

	while (binary_next_symbol(search->binary, location->name, &symbol)) {
		const GElf_Sym *entry = &symbol.entry;

		if (entry->st_shndx == SHN_UNDEF ||
		    !binary_code_section(search->binary, symbol.address))
			continue;
		/* The loader has private copies of strlen, mmap and others, which nobody means. */
		if (search->role == ROLE_LOADER && GELF_ST_BIND(entry->st_info) == STB_LOCAL &&
		    !strstr(symbol.name, "dl_"))
			continue;
		if (GELF_ST_TYPE(entry->st_info) == STT_GNU_IFUNC)
			addresses_add(found->resolvers, symbol.address);
		else
			g_array_append_val(found->extents,
					   ((struct extent){ symbol.address, entry->st_size }));
	}
}

static void apply_offset(struct answer *found, uint64_t offset)
{
	g_array_set_size(found->code, 0);
	found->exceeded_size = 0;
	array_for_each(const struct extent, extent, found->extents) {
		if (extent->size && offset >= extent->size)
			found->exceeded_size = extent->size;
		else
			addresses_add(found->code, extent->address + offset);
	}
	found->has_symbol = found->code->len || found->resolvers->len;
}

static bool has_offset(const struct location *location)
{
	return location->kind == LOCATION_SYMBOL && strchr(location->text, '+');
}

/* Functions that the linker dropped keep their debug information, with addresses near 0. */
static void keep_real_code(const struct binary *binary, GArray *code)
{
	size_t kept = 0;

	array_for_each(uint64_t, address, code) {
		if (binary_code_section(binary, *address))
			g_array_index(code, uint64_t, kept++) = *address;
	}
	g_array_set_size(code, kept);
}

/* What a library's function means must not depend on who has installed its debug package. */
static bool wants_copies(const struct file_search *search)
{
	if (has_offset(search->location) || search->found->resolvers->len)
		return false;
	return search->role == ROLE_PROGRAM ||
	       (search->role == ROLE_LIBRARY && search->found->has_symbol &&
		debugfile_is_own(&search->binary->debugfile));
}

/* Finds what has no symbol of its name: inlined copies, clones, and C++ functions. */
static void search_copies(struct file_search *search)
{
	const char *name = search->location->name;
	const char *problem = functions_find(search->binary, name, search->found->code);

	keep_real_code(search->binary, search->found->code);
	if (problem)
		search->found->problem = g_strdup_printf(
			"the inlined copies of '%s' cannot be found, since %s, or write %s+0 for the symbol alone",
			name, problem, name);
}

static bool ends_with_path(const char *path, const char *tail)
{
	return g_str_has_suffix(path, tail) &&
	       (!strcmp(path, tail) || path[strlen(path) - strlen(tail) - 1] == '/');
}

static bool is_file(Dwarf_Die *unit, const char *path, const char *name)
{
	Dwarf_Attribute attribute;
	const char *directory;
	g_autofree char *full = NULL;
	struct stat file;

	while (!strncmp(name, "./", 2))
		name += 2;
	if (!path || strcmp(basename(path), basename(name)) != 0)
		return false;
	directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	full = *path == '/' || !directory ? g_strdup(path) :
					    g_strdup_printf("%s/%s", directory, path);
	return ends_with_path(full, name) || (!stat(full, &file) && file_is_at(&file, name));
}

static void search_row(struct file_search *search, Dwarf_Die *unit, Dwarf_Line *row)
{
	struct answer *found = search->found;
	int wanted = (int)search->location->number;
	bool is_statement, is_end;
	Dwarf_Addr address;
	int line;

	if (dwarf_linebeginstatement(row, &is_statement) || !is_statement ||
	    dwarf_lineendsequence(row, &is_end) || is_end || dwarf_lineno(row, &line) ||
	    dwarf_lineaddr(row, &address))
		return;
	found->file_is_known = true;
	if (line < wanted || (found->next_line && line >= found->next_line) ||
	    !dropped_unit_has(search->binary, unit, address, search->bias))
		return;
	if (line == wanted)
		addresses_add(found->code, address + search->bias);
	else
		found->next_line = line;
}

/* Returns false if the unit's table cannot be read. */
static bool search_unit(struct file_search *search, Dwarf_Die *unit)
{
	size_t nr_files, nr_rows;
	Dwarf_Files *files;
	Dwarf_Lines *rows;

	if (dwarf_getsrcfiles(unit, &files, &nr_files) || dwarf_getsrclines(unit, &rows, &nr_rows))
		return false;
	for (size_t i = 0; i < nr_files; i++) {
		const char *path = dwarf_filesrc(files, i, NULL, NULL);

		if (!is_file(unit, path, search->location->name))
			continue;
		for (size_t j = 0; j < nr_rows; j++) {
			Dwarf_Line *row = dwarf_onesrcline(rows, j);

			if (dwarf_linesrc(row, NULL, NULL) == path)
				search_row(search, unit, row);
		}
	}
	return true;
}

/* With -gsplit-dwarf the lines stay in the file itself, with the skeleton units. */
static void search_lines(struct file_search *search)
{
	Dwarf *dwarf = debuginfo_load(search->binary, &search->bias);
	const char *problem = search->binary->debugfile.problem;
	Dwarf_CU *at = NULL;
	Dwarf_Die unit;
	uint8_t type;
	int result = 0;

	while (dwarf && !result &&
	       !(result = dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, NULL))) {
		if (type != DW_UT_type && type != DW_UT_partial &&
		    dwarf_hasattr(&unit, DW_AT_stmt_list) && !search_unit(search, &unit))
			result = -1;
	}
	if (problem)
		search->found->problem = g_strdup_printf("'%s' cannot be found, since %s",
							 search->location->text, problem);
	else if (result < 0)
		search->found->problem = g_strdup_printf(
			"'%s' cannot be found, since the lines of %s cannot be read: %s; build it again",
			search->location->text, basename(search->binary->debugfile.path),
			dwarf_errmsg(-1));
	keep_real_code(search->binary, search->found->code);
}

static void free_answer(void *value)
{
	struct answer *answer = value;

	g_array_unref(answer->code);
	g_array_unref(answer->resolvers);
	g_array_unref(answer->extents);
	g_free(answer->problem);
	g_free(answer);
}

/* The answer that @binary keeps for @question, which this takes. The caller fills in a new one. */
static struct answer *remembered(struct binary *binary, char *question, bool *is_new)
{
	struct answer *answer;

	if (!binary->answers)
		binary->answers =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_answer);
	answer = g_hash_table_lookup(binary->answers, question);
	*is_new = !answer;
	if (answer) {
		g_free(question);
		return answer;
	}
	answer = g_new0(struct answer, 1);
	answer->code = array_new(uint64_t);
	answer->resolvers = array_new(uint64_t);
	answer->extents = array_new(struct extent);
	g_hash_table_insert(binary->answers, question, answer);
	return answer;
}

const struct answer *lookup(struct binary *binary, const struct location *location, enum role role)
{
	/* One answer serves every offset, since a replay asks for a new one at most turns. */
	char *question = g_strdup_printf(
		"%d %d %d %" PRIx64 " %s", role, location->kind, has_offset(location),
		has_offset(location) ? 0 : location->number, location->name);
	struct file_search search = { .binary = binary, .location = location, .role = role };
	bool is_new;

	search.found = remembered(binary, question, &is_new);
	if (!is_new && has_offset(location))
		apply_offset(search.found, location->number);
	if (!is_new)
		return search.found;
	log_busy(true);
	if (location->kind == LOCATION_LINE) {
		search_lines(&search);
	} else {
		search_symbols(&search);
		apply_offset(search.found, location->number);
		if (wants_copies(&search))
			search_copies(&search);
	}
	log_busy(false);
	return search.found;
}

/* Other files refer to an IFUNC by name; its own may use the resolver's address (IRELATIVE). */
static bool refers_to(Elf *elf, Elf_Scn *symbol_table, const GElf_Rela *relocation,
		      const char *name, uint64_t resolver)
{
	int index = (int)GELF_R_SYM(relocation->r_info);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!index)
		return resolver && (uint64_t)relocation->r_addend == resolver;
	return gelf_getshdr(symbol_table, &header) &&
	       gelf_getsym(elf_getdata(symbol_table, NULL), index, &symbol) &&
	       symbol_is(elf_strptr(elf, header.sh_link, symbol.st_name), name);
}

const GArray *lookup_slots(struct binary *binary, const char *name, uint64_t resolver)
{
	char *question = g_strdup_printf("slots %" PRIx64 " %s", resolver, name);
	bool is_new;
	GArray *slots = remembered(binary, question, &is_new)->code;
	Elf *elf = binary->elf;

	for (Elf_Scn *section = NULL; is_new && (section = elf_nextscn(elf, section));) {
		GElf_Rela relocation;
		Elf_Scn *symbol_table;
		GElf_Shdr header;
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
			continue;
		symbol_table = elf_getscn(elf, header.sh_link);
		data = elf_getdata(section, NULL);
		for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
			if (refers_to(elf, symbol_table, &relocation, name, resolver))
				addresses_add(slots, relocation.r_offset);
		}
	}
	return slots;
}
