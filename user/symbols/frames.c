// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>

#include "symbols/demangle.h"
#include "symbols/frames.h"
#include "symbols/functions.h"
#include "symbols/spans.h"

/* People do keep their own work here, above all in containers. */
static bool is_systems(const char *path)
{
	if (g_str_has_prefix(path, "/usr/src/") || g_str_has_prefix(path, "/usr/local/src/"))
		return false;
	return g_str_has_prefix(path, "/usr/") || g_str_has_prefix(path, "/lib/") ||
	       g_str_has_prefix(path, "/lib64/");
}

/* Templates and generic functions are compiled into the program, so only their paths tell. */
bool frames_is_users_file(const char *path)
{
	static const char *const libraries[] = {
		"/include/c++/",      "/lib/clang/",	    "/lib/gcc/",
		"/libsanitizer/",     "/compiler-rt/",	    "/libstdc++-v3/",
		"/library/std/src/",  "/library/core/src/", "/library/alloc/src/",
		"/library/test/src/", "/rust/deps/",	    "cargo/registry/",
		"/go/src/runtime/",   "/go/src/sync/",	    "/go/src/internal/",
		"/pkg/mod/",	      "/lib/python3",
	};

	for (size_t i = 0; i < ARRAY_SIZE(libraries); i++) {
		if (strstr(path, libraries[i]))
			return false;
	}
	return !is_systems(path) && !g_str_has_prefix(path, "/rustc/") && *path != '<';
}

bool frames_is_in_system(const struct symbols *symbols, uint64_t pc)
{
	const struct mapped *file = symbols_file(symbols_module_at(symbols, pc));

	return !file || (file->module != symbols->program &&
			 (is_systems(file->path) || file->module == symbols->loader));
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool is_users_in(Dwarf_Die *unit, const char *file)
{
	const char *directory = *file == '/' ? NULL : string_of(unit, DW_AT_comp_dir);
	g_autofree char *path = g_build_filename(directory ?: "", file, NULL);

	return frames_is_users_file(path);
}

/* gcc records no mangled name for a static function or a lambda, but its symbol has one. */
static const char *name_of(Dwarf_Die *copy, const char *symbol)
{
	const char *name = copy ? string_of(copy, DW_AT_linkage_name) : NULL;
	g_autofree char *readable = NULL;

	if (copy && !name && !(symbol && g_str_has_prefix(symbol, "_Z")))
		name = string_of(copy, DW_AT_name);
	if (!name && !symbol)
		return NULL;
	readable = demangle(name ?: symbol);
	readable[strcspn(readable, "@")] = '\0';
	return g_intern_string(readable);
}

static void add(GArray *frames, Dwarf_Die *unit, const struct place *place, Dwarf_Die *copy)
{
	bool is_inlined = copy && dwarf_tag(copy) == DW_TAG_inlined_subroutine;
	struct stack_frame frame = {
		.function = name_of(copy, is_inlined ? NULL : place->symbol),
		.file = g_intern_string(place->file),
		.line = place->file ? place->line : 0,
		.is_inlined = is_inlined,
		.is_users = place->file && is_users_in(unit, place->file),
	};

	g_array_append_val(frames, frame);
}

static void move_to_call(Dwarf_Die *unit, Dwarf_Die *inlined, struct place *place)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	place->file = NULL;
	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return;
	place->file = dwarf_filesrc(files, file, NULL, NULL);
	place->line = (int)line;
}

/* Fills in what is the same in every process that has the file. */
static GArray *read_frames(const struct symbols *symbols, struct binary *binary, uint64_t pc)
{
	struct place place = spans_place(symbols, pc);
	GArray *frames = array_new(struct stack_frame);
	g_autofree Dwarf_Die *scopes = NULL;
	Dwarf_Addr bias;
	Dwarf_Die innermost, *function = NULL;
	/* The C library's debug information alone can take longer to read than a run takes. */
	Dwarf_Die *unit =
		frames_is_in_system(symbols, pc) ? NULL : symbols_unit_at(symbols, pc, &bias);
	int count = 0;

	if (unit)
		symbols_add_line(symbols, &place);
	if (unit && functions_innermost(binary, unit, pc - bias, &innermost))
		count = dwarf_getscopes_die(&innermost, &scopes);
	for (int i = 0; i < count && !function; i++) {
		if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram)
			function = &scopes[i];
		if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
			continue;
		add(frames, unit, &place, &scopes[i]);
		move_to_call(unit, &scopes[i], &place);
	}
	add(frames, unit, &place, function);
	return frames;
}

static const GArray *known_frames(const struct symbols *symbols, const struct mapped *file,
				  uint64_t pc)
{
	struct binary *binary = file->binary;
	void *key = GSIZE_TO_POINTER(pc - file->bias);

	if (!binary->frames)
		binary->frames =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	if (!g_hash_table_contains(binary->frames, key))
		g_hash_table_insert(binary->frames, key, read_frames(symbols, binary, pc));
	return g_hash_table_lookup(binary->frames, key);
}

void frames_add(GArray *frames, const struct symbols *symbols, uint64_t pc)
{
	const struct mapped *file = symbols_file(symbols_module_at(symbols, pc));
	struct stack_frame bare = { pc, .module = file ? g_intern_string(file->path) : NULL };
	const GArray *known = file && file->binary ? known_frames(symbols, file, pc) : NULL;

	if (!known) {
		g_array_append_val(frames, bare);
		return;
	}
	array_for_each(const struct stack_frame, shared, known) {
		struct stack_frame frame = *shared;

		frame.pc = pc;
		frame.module = bare.module;
		g_array_append_val(frames, frame);
	}
}
