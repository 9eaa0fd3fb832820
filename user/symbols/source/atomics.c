// SPDX-License-Identifier: GPL-2.0
/* Three things can show an atomic: the function that it is inlined from, its type, and its text. */
#include <dwarf.h>
#include <fnmatch.h>

#include "symbols/source/atomics.h"
#include "symbols/frames.h"

/* Of entries, and of types in each other. */
#define MAX_DEPTH 64

struct known_unit {
	struct binary *binary;
	struct sources sources;
	GHashTable *variables; /* by their symbols */
};

static bool matches(const char *text, const char *const *patterns)
{
	while (text && *patterns && fnmatch(*patterns, text, 0))
		patterns++;
	return text && *patterns;
}

bool atomics_is_users_file(const char *path)
{
	g_autofree char *rooted = g_strconcat(*path == '/' ? "" : "./", path, NULL);

	return frames_is_users_file(rooted);
}

static bool is_atomic_file(const char *path)
{
	static const char *const files[] = { "*/atomic",     "*/atomic_*.h",	 "*/atomicity.h",
					     "*/__atomic/*", "*/sync/atomic.rs", NULL };

	return matches(path, files) && !atomics_is_users_file(path);
}

static bool is_in_atomic_function(const struct symbols *symbols, uint64_t pc)
{
	static const char *const functions[] = { "std::atomic*", "std::__atomic*", NULL };
	g_autoptr(GArray) frames = array_new(struct stack_frame);

	frames_add(frames, symbols, pc);
	array_for_each(const struct stack_frame, frame, frames) {
		if (matches(frame->function, functions) || is_atomic_file(frame->file))
			return true;
		if (frame->is_users)
			break;
	}
	return false;
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

static bool is_atomic_type(Dwarf_Die *type)
{
	static const char *const names[] = { "atomic<*", "atomic_flag", "__atomic_base<*", NULL };

	return dwarf_tag(type) == DW_TAG_atomic_type || matches(dwarf_diename(type), names);
}

/* Through any pointers and arrays. */
static bool leads_to_atomic(Dwarf_Die *die)
{
	Dwarf_Die type = *die;

	for (int i = 0; i < MAX_DEPTH && type_of(&type, &type); i++) {
		if (is_atomic_type(&type))
			return true;
	}
	return false;
}

/* Moves @type on to its member that has the byte at @offset, and makes that relative to it. */
static bool enter_member(Dwarf_Die *type, Dwarf_Word *offset)
{
	Dwarf_Die member, own;

	for (int end = dwarf_child(type, &member); !end; end = dwarf_siblingof(&member, &member)) {
		Dwarf_Attribute attribute;
		Dwarf_Word start, size;

		if (!dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &attribute),
				     &start) &&
		    type_of(&member, &own) && !dwarf_aggregate_size(&own, &size) &&
		    *offset - start < size) {
			*offset -= start;
			*type = member;
			return true;
		}
	}
	return false;
}

static bool is_atomic_at(Dwarf_Die *variable, Dwarf_Word offset)
{
	Dwarf_Die type = *variable;
	Dwarf_Word size;

	for (int i = 0; i < MAX_DEPTH && type_of(&type, &type); i++) {
		int tag = dwarf_tag(&type);

		if (is_atomic_type(&type))
			return true;
		if (!dwarf_aggregate_size(&type, &size) && size)
			offset %= size;
		if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
		    ((tag == DW_TAG_structure_type || tag == DW_TAG_class_type) &&
		     !enter_member(&type, &offset)))
			return false;
	}
	return false;
}

static char *path_in(Dwarf_Die *unit, const char *name)
{
	const char *directory = *name == '/' ? NULL : string_of(unit, DW_AT_comp_dir);

	return g_build_filename(directory ?: "", name, NULL);
}

/* Before version 5 the debug information leaves _Atomic out, so only the declaration has it. */
static bool is_declared_atomic(struct known_unit *known, Dwarf_Die *die)
{
	Dwarf_Die at = *die, unit;
	Dwarf_Half version;

	if (!dwarf_cu_die(die->cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) || version >= 5)
		return false;
	for (int i = 0; i < MAX_DEPTH && (!i || type_of(&at, &at)); i++) {
		const char *file =
			!i || dwarf_tag(&at) == DW_TAG_typedef ? dwarf_decl_file(&at) : NULL;
		g_autofree char *path = file ? path_in(&unit, file) : NULL;
		int line;

		if (path && atomics_is_users_file(path) && !dwarf_decl_line(&at, &line) &&
		    sources_read(&known->sources, path) &&
		    statement_declares_atomic(&known->sources, path, line))
			return true;
	}
	return false;
}

static void note_name(struct known_unit *known, Dwarf_Die *die, bool is_global)
{
	const char *name = dwarf_diename(die);

	/* The members of std::atomic have these. */
	if (name && strcmp(name, "this") != 0 && !g_str_has_prefix(name, "__") &&
	    (leads_to_atomic(die) || is_declared_atomic(known, die)))
		g_hash_table_add(known->sources.atomic_names, (char *)name);
	if (name && is_global)
		g_hash_table_insert(known->variables,
				    (char *)(string_of(die, DW_AT_linkage_name) ?: name),
				    g_memdup2(die, sizeof(*die)));
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded */
static void note_names(struct known_unit *known, Dwarf_Die *parent, int depth)
{
	int around = dwarf_tag(parent);
	Dwarf_Die die;

	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_variable || tag == DW_TAG_member ||
		    tag == DW_TAG_formal_parameter)
			note_name(known, &die, !depth || around == DW_TAG_namespace);
		else if (depth < MAX_DEPTH && dwarf_haschildren(&die) > 0)
			note_names(known, &die, depth + 1);
	}
}

static void note_directories(struct known_unit *known, Dwarf_Die *unit)
{
	const char *const *names;
	Dwarf_Files *files;
	size_t count;

	if (dwarf_getsrcfiles(unit, &files, NULL) || dwarf_getsrcdirs(files, &names, &count))
		return;
	for (size_t i = 0; i < count; i++)
		g_ptr_array_add(known->sources.directories, path_in(unit, names[i] ?: ""));
}

static void free_unit(void *element)
{
	struct known_unit *known = element;

	sources_close(&known->sources);
	g_hash_table_unref(known->variables);
	binary_put(known->binary);
	g_free(known);
}

/* @entries is the unit itself, or its split part. */
static struct known_unit *known_of(struct atomics *atomics, struct binary *binary, Dwarf_Die *unit,
				   Dwarf_Die *entries)
{
	struct known_unit *known;

	atomics->units = atomics->units ?: g_hash_table_new_full(NULL, NULL, NULL, free_unit);
	known = g_hash_table_lookup(atomics->units, unit->addr);
	if (known)
		return known;
	known = g_new(struct known_unit, 1);
	known->binary = binary;
	binary->users++;
	known->variables = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	sources_open(&known->sources, binary->file.st_mtime);
	note_directories(known, unit);
	if (dwarf_srclang(entries) != DW_LANG_Rust)
		note_names(known, entries, 0);
	/* A header may use the macros of the file that includes it. */
	if (dwarf_diename(entries)) {
		g_autofree char *path = path_in(unit, dwarf_diename(entries));

		sources_read(&known->sources, path);
	}
	g_hash_table_insert(atomics->units, unit->addr, known);
	return known;
}

/* The C++ compiler tests the guard of a static variable with an acquiring load. */
static bool is_atomic_variable(const struct known_unit *known, const struct symbols *symbols,
			       uint64_t address)
{
	g_autofree char *name = symbols_name_data(symbols, address);
	char *offset = name ? strrchr(name, '+') : NULL;
	Dwarf_Die *variable;

	if (!name)
		return false;
	if (offset)
		*offset++ = '\0';
	variable = g_hash_table_lookup(known->variables, name);
	return g_str_has_prefix(name, "_ZGV") ||
	       (variable && is_atomic_at(variable, offset ? strtoull(offset, NULL, 10) : 0));
}

/* In these, the text of a statement tells. Another language's atomics may look like anything. */
static bool is_readable(const char *path, int language)
{
	static const char *const others[] = { "*.go",  "*.[sS]",  "*.ad[bs]", "*.d",
					      "*.zig", "*.swift", NULL };

	return language != DW_LANG_Go && language != DW_LANG_Mips_Assembler &&
	       !matches(path, others);
}

enum nature atomics_nature(struct atomics *atomics, const struct symbols *symbols, uint64_t pc,
			   uint64_t address, bool writes)
{
	Dwarf_Addr bias;
	Dwarf_Die *found = symbols_unit_at(symbols, pc, &bias), unit, entries = { 0 };
	struct place place = { .pc = pc };
	g_autofree char *path = NULL;
	struct known_unit *known;

	if (found) {
		unit = *found;
		symbols_add_line(symbols, &place);
	}
	if (!found || !place.file)
		return NATURE_UNKNOWN;
	dwarf_cu_info(unit.cu, NULL, NULL, NULL, &entries, NULL, NULL, NULL);
	entries = entries.cu ? entries : unit;
	/* To find a frame takes a walk through the unit. Rust's are huge, and its lines are enough. */
	if (is_atomic_file(place.file) ||
	    (dwarf_srclang(&entries) != DW_LANG_Rust && is_in_atomic_function(symbols, pc)))
		return NATURE_ATOMIC;
	known = known_of(atomics, symbols_file(symbols_module_at(symbols, pc))->binary, &unit,
			 &entries);
	if (is_atomic_variable(known, symbols, address))
		return NATURE_ATOMIC;
	path = path_in(&unit, place.file);
	if (is_readable(path, dwarf_srclang(&entries)) && sources_read(&known->sources, path))
		return statement_nature(&known->sources, path, place.line, writes);
	/* Rust has no way to an atomic but its library's functions. A load may be folded into its user. */
	return dwarf_srclang(&entries) == DW_LANG_Rust && writes ? NATURE_PLAIN : NATURE_UNKNOWN;
}

bool atomics_is_by_llvm(const struct symbols *symbols, uint64_t pc)
{
	const struct mapped *file = symbols_file(symbols_module_at(symbols, pc));
	Elf *elf = file && file->binary ? file->binary->elf : NULL;
	Elf_Scn *section = NULL;
	size_t names;

	while (elf && !elf_getshdrstrndx(elf, &names) && (section = elf_nextscn(elf, section))) {
		GElf_Shdr header;
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) ||
		    g_strcmp0(elf_strptr(elf, names, header.sh_name), ".comment"))
			continue;
		data = elf_getdata(section, NULL);
		return data && data->d_buf &&
		       (memmem(data->d_buf, data->d_size, "clang", strlen("clang")) ||
			memmem(data->d_buf, data->d_size, "rustc", strlen("rustc")));
	}
	return false;
}

void atomics_free(struct atomics *atomics)
{
	g_clear_pointer(&atomics->units, g_hash_table_unref);
}
