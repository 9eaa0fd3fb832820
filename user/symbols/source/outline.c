// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/debuginfo.h"
#include "symbols/demangle.h"
#include "symbols/source/outline.h"

#define MAX_DEPTH 4096
#define OPERATOR "operator"

struct code_walk {
	const struct mapped *file;
	const char *name;
	struct unit unit;
	GArray *ranges;
};

static bool is_operator(const char *name)
{
	return g_str_has_prefix(name, OPERATOR) && !g_ascii_isalnum(name[strlen(OPERATOR)]) &&
	       name[strlen(OPERATOR)] != '_';
}

/* gcc calls a function's static variable "count.0", and clang "main.count". Clones have "f.part.0". */
static char *without_dots(const char *name)
{
	static const char *const suffixes[] = { "cold", "constprop",   "isra",
						"llvm", "localalias",  "lto_priv",
						"part", "specialized", NULL };
	g_auto(GStrv) parts = g_strsplit(name, ".", 3);

	if (!parts[0])
		return g_strdup("");
	return g_strdup(parts[parts[1] && g_ascii_isalpha(*parts[1]) &&
			      !g_strv_contains(suffixes, parts[1])]);
}

char *outline_bare_name(const char *name)
{
	g_autofree char *readable = demangle(name);
	g_autoptr(GString) last = g_string_new(NULL);
	int depth = 0;

	for (const char *at = readable; *at && (depth || !strchr("+@", *at)); at++) {
		if (!depth && !last->len && is_operator(at))
			return g_strdup(g_str_has_prefix(at, OPERATOR "()") ? OPERATOR "()" :
									      OPERATOR);
		if (strchr("<({[", *at))
			depth++;
		else if (strchr(">)}]", *at))
			depth -= depth > 0;
		else if (!depth && *at == ':')
			g_string_truncate(last, 0);
		else if (!depth)
			g_string_append_c(last, *at);
	}
	return without_dots(last->str);
}

static bool has_bare_name(const char *whole, const char *name)
{
	g_autofree char *bare = whole && strstr(whole, name) ? outline_bare_name(whole) : NULL;

	return bare && !strcmp(bare, name);
}

static void add_range(struct code_walk *walk, uint64_t start, uint64_t end)
{
	struct code_range range = { start + walk->file->bias, end + walk->file->bias };

	if (binary_code_section(walk->file->binary, start))
		g_array_append_val(walk->ranges, range);
}

/* The C++ library has operators by the thousand. */
static bool is_wanted(const struct code_walk *walk, Dwarf_Die *copy)
{
	const char *source;

	if (!has_bare_name(dwarf_diename(copy), walk->name))
		return false;
	source = is_operator(walk->name) ? dwarf_decl_file(copy) : NULL;
	return !source || frames_is_users_file(source);
}

static void add_copy(struct code_walk *walk, Dwarf_Die *copy)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(copy, at, &base, &start, &end)) > 0;)
		add_range(walk, start + walk->unit.bias, end + walk->unit.bias);
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded */
static void add_copies(struct code_walk *walk, Dwarf_Die *parent, bool is_in_code, int depth)
{
	Dwarf_Die die;

	for (int end = depth == MAX_DEPTH || dwarf_child(parent, &die); !end;
	     end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		bool is_kept =
			tag == DW_TAG_subprogram ? dropped_spares(&walk->unit, &die) : is_in_code;

		if (is_kept && (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
		    is_wanted(walk, &die))
			add_copy(walk, &die);
		add_copies(walk, &die, is_kept, depth + 1);
	}
}

static void add_from_units(struct code_walk *walk)
{
	Dwarf_Addr bias;
	Dwarf *dwarf = debuginfo_load(walk->file->binary, &bias);
	Dwarf_Die unit, split;
	Dwarf_CU *at = NULL;
	uint8_t type;

	while (dwarf && !dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, &split)) {
		if (type == DW_UT_type || (type == DW_UT_skeleton && !split.cu))
			continue;
		walk->unit = dropped_in_unit(walk->file->binary, &unit, bias);
		add_copies(walk, type == DW_UT_skeleton ? &split : &unit, false, 0);
	}
}

static void add_from_symbols(struct code_walk *walk)
{
	Dwfl_Module *module = walk->file->binary->module;

	for (int i = 1, count = dwfl_module_getsymtab(module); i < count; i++) {
		GElf_Addr address;
		GElf_Sym symbol;
		const char *name =
			dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);

		if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size &&
		    has_bare_name(name, walk->name))
			add_range(walk, address, address + symbol.st_size);
	}
}

static int by_start(const void *a, const void *b)
{
	const struct code_range *first = a, *second = b;

	return (first->start > second->start) - (first->start < second->start);
}

GArray *outline_code(const struct mapped *file, const char *name)
{
	struct code_walk walk = { file, name, .ranges = array_new(struct code_range) };
	uint64_t end = 0;

	if (!file->binary)
		return walk.ranges;
	add_from_units(&walk);
	if (!walk.ranges->len)
		add_from_symbols(&walk);
	g_array_sort(walk.ranges, by_start);
	/* A function may be inlined into itself. */
	array_for_each(struct code_range, range, walk.ranges) {
		range->start = MAX(range->start, end);
		end = MAX(end, range->end);
	}
	return walk.ranges;
}

/* A relative path is from where the compiler ran, or if the tree has moved, from here. */
static int open_source(const struct symbols *symbols, const struct stack_frame *frame)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr bias;
	Dwarf_Die *unit = *frame->file == '/' ? NULL : symbols_unit_at(symbols, frame->pc, &bias);
	const char *directory =
		unit ? dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute)) : NULL;
	g_autofree char *path = g_build_filename(directory ?: "", frame->file, NULL);
	int fd = file_open_regular(path);

	return fd >= 0 ? fd : file_open_regular(frame->file);
}

static bool is_newer(int fd, const struct binary *binary)
{
	const struct timespec *built = &binary->file.st_mtim;
	struct stat source;

	return fstat(fd, &source) || source.st_mtim.tv_sec > built->tv_sec ||
	       (source.st_mtim.tv_sec == built->tv_sec && source.st_mtim.tv_nsec > built->tv_nsec);
}

char *outline_source(const struct symbols *symbols, const struct stack_frame *frame)
{
	const struct mapped *file = symbols_file(symbols_module_at(symbols, frame->pc));
	int fd = frame->file && file && file->binary ? open_source(symbols, frame) : -1;
	FILE *source = fd < 0 ? NULL : must(fdopen(fd, "r"));
	g_autofree char *text = NULL;
	size_t size = 0;
	int line = 0;

	if (!source)
		return NULL;
	if (!is_newer(fd, file->binary)) {
		while (line < frame->line && getline(&text, &size, source) > 0)
			line++;
	}
	fclose(source);
	return line == frame->line ? g_steal_pointer(&text) : NULL;
}
