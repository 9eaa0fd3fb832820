// SPDX-License-Identifier: GPL-2.0
/*
 * A copy's name is in the entry that it refers to, which link-time optimisation puts in another
 * unit. So every copy is visited and asked for its name, and no function is asked for its copies.
 */
#include <dwarf.h>

#include "symbols/debuginfo.h"
#include "symbols/functions.h"

/* Far deeper than a compiler nests its entries, and well within the tool's stack. */
#define MAX_DEPTH 4096
#define UNREADABLE "cannot be read: %s; build it again"

struct copy {
	uint64_t address;
	const char *name;
	const char *mangled; /* or NULL */
	const void *origin; /* the same for the copies of one definition */
};

struct copy_hashes {
	uint32_t name, mangled;
};

/* Through each copy in a unit that the linker has kept, outer ones first. */
struct copy_walk {
	struct binary *binary;
	struct unit unit;
	void (*visit)(struct copy_walk *walk, Dwarf_Die *copy);
	const char *problem;
	Dwarf_Addr address; /* whose innermost copy is wanted */
	Dwarf_Die innermost;
};

static __printf(2, 3) void complain(struct binary *binary, const char *format, ...)
{
	g_autofree char *rest = NULL;
	va_list arguments;

	if (binary->copies_problem)
		return;
	va_start(arguments, format);
	rest = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	binary->copies_problem = g_strdup_printf("the debug information of %s %s",
						 basename(binary->debugfile.path), rest);
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const void *origin_of(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die origin = *die;

	for (int i = 0; i < MAX_DEPTH && dwarf_attr(&origin, DW_AT_abstract_origin, &attribute);
	     i++)
		dwarf_formref_die(&attribute, &origin);
	return origin.addr;
}

static void add_copy(struct copy_walk *walk, Dwarf_Die *die)
{
	struct copy_hashes hashes;
	Dwarf_Addr base, end;
	struct copy copy;

	if (dwarf_entrypc(die, &copy.address)) {
		ptrdiff_t result = dwarf_ranges(die, 0, &base, &copy.address, &end);

		if (result < 0)
			complain(walk->binary, UNREADABLE, dwarf_errmsg(-1));
		if (result <= 0)
			return;
	}
	copy.address += walk->unit.bias;
	copy.name = string_of(die, DW_AT_name);
	copy.mangled =
		string_of(die, DW_AT_linkage_name) ?: string_of(die, DW_AT_MIPS_linkage_name);
	copy.origin = origin_of(die);
	hashes = (struct copy_hashes){ symbol_hash(copy.name), symbol_hash(copy.mangled) };
	g_array_append_val(walk->binary->copies, copy);
	g_array_append_val(walk->binary->copy_hashes, hashes);
}

/* A function that is gone may have one that is not inside it, such as a lambda. */
/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded */
static void walk_children(struct copy_walk *walk, Dwarf_Die *parent, bool is_in_code, int depth)
{
	Dwarf_Die die;
	int result;

	if (depth == MAX_DEPTH) {
		walk->problem = "its entries are nested too deeply";
		return;
	}
	for (result = dwarf_child(parent, &die); !result; result = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		bool is_kept =
			tag == DW_TAG_subprogram ? dropped_spares(&walk->unit, &die) : is_in_code;

		if (is_kept && (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine))
			walk->visit(walk, &die);
		if (dwarf_haschildren(&die) > 0)
			walk_children(walk, &die, is_kept, depth + 1);
	}
	if (result < 0)
		walk->problem = dwarf_errmsg(-1);
}

static void add_unit(struct binary *binary, Dwarf_Addr bias, Dwarf_Die *unit, Dwarf_Die *entries)
{
	struct copy_walk walk = { binary, dropped_in_unit(binary, unit, bias), .visit = add_copy };

	walk_children(&walk, entries, false, 0);
	if (walk.problem)
		complain(binary, UNREADABLE, walk.problem);
}

/* libdw takes a .dwo file only if it has the id that the skeleton asks for. */
static void add_split_unit(struct binary *binary, Dwarf_Addr bias, Dwarf_Die *skeleton,
			   Dwarf_Die *split)
{
	const char *name =
		string_of(skeleton, DW_AT_dwo_name) ?: string_of(skeleton, DW_AT_GNU_dwo_name);

	/* One with no code stands for a module of declarations. */
	if (!dwarf_hasattr(skeleton, DW_AT_low_pc) && !dwarf_hasattr(skeleton, DW_AT_ranges))
		return;
	if (split->cu && !debugfile_is_undecodable(dwarf_getelf(dwarf_cu_getdwarf(split->cu))))
		add_unit(binary, bias, skeleton, split);
	else
		complain(
			binary,
			"is partly in %s, which is missing, of another build, or in a form that elfutils %s cannot read; restore that file, or build without -gsplit-dwarf",
			name ?: "a .dwo file", dwfl_version(NULL));
}

static void read_copies(struct binary *binary)
{
	Dwarf_Addr bias;
	Dwarf *dwarf = debuginfo_load(binary, &bias);
	const char *share = dwarf ? debugfile_missing_share(dwarf) : NULL;
	Dwarf_Die unit, split;
	Dwarf_CU *at = NULL;
	uint8_t type;
	int result;

	binary->copies = array_new(struct copy);
	binary->copy_hashes = array_new(struct copy_hashes);
	if (!dwarf)
		return;
	if (share) {
		complain(binary,
			 "is partly in %s, which is missing or of another build; restore that file",
			 share);
		return;
	}
	while (!(result = dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, &split))) {
		if (type == DW_UT_skeleton)
			add_split_unit(binary, bias, &unit, &split);
		else if (type != DW_UT_type)
			add_unit(binary, bias, &unit, &unit);
	}
	if (result < 0)
		complain(binary, UNREADABLE, dwarf_errmsg(-1));
}

static bool is_named(const struct copy *copy, const char *name)
{
	size_t length = strlen(name);

	if (symbol_is(copy->mangled, name) || symbol_is(copy->name, name))
		return true;
	/* A template's name has its arguments. */
	return copy->name && !strncmp(copy->name, name, length) && copy->name[length] == '<' &&
	       strncmp(name, "operator", strlen("operator")) != 0;
}

/* Functions with the same code may be folded into one, so that the address alone does not tell. */
static bool is_mangled_as(const struct copy *copy, const char *symbol)
{
	const char *name = copy->name ? copy->name + (*copy->name == '~') : "";
	int length = (int)strcspn(name, "<");
	g_autofree char *part = g_strdup_printf("%d%.*s", length, length, name);

	return strstr(symbol, part) || g_str_has_prefix(name, "operator");
}

/* gcc records no mangled name for a static function, and only one for a constructor's several. */
static void add_by_symbol(const GArray *copies, const char *symbol, uint64_t address, GArray *code)
{
	array_for_each(const struct copy, own, copies) {
		if (own->address != address || !is_mangled_as(own, symbol))
			continue;
		array_for_each(const struct copy, copy, copies) {
			if (copy->origin == own->origin ||
			    (own->mangled && symbol_is(copy->mangled, own->mangled)))
				addresses_add(code, copy->address);
		}
		/* The first is the function. Any other is inlined at its start. */
		return;
	}
}

const char *functions_find(struct binary *binary, const char *name, GArray *code)
{
	size_t nr_mangled = g_str_has_prefix(name, "_Z") ? code->len : 0;
	uint32_t hash = symbol_hash(name);

	if (!binary->copies)
		read_copies(binary);
	for (size_t i = 0; i < nr_mangled; i++)
		add_by_symbol(binary->copies, name, g_array_index(code, uint64_t, i), code);
	for (size_t i = 0; i < binary->copies->len; i++) {
		struct copy_hashes hashes =
			g_array_index(binary->copy_hashes, struct copy_hashes, i);
		const struct copy *copy = &g_array_index(binary->copies, struct copy, i);

		if ((hashes.name == hash || hashes.mangled == hash) && is_named(copy, name))
			addresses_add(code, copy->address);
	}
	return binary->debugfile.problem ?: binary->copies_problem;
}

static void note_if_around(struct copy_walk *walk, Dwarf_Die *copy)
{
	if (dwarf_haspc(copy, walk->address) > 0)
		walk->innermost = *copy;
}

/* dwarf_getscopes() would take a function that the linker has dropped. */
bool functions_innermost(struct binary *binary, Dwarf_Die *unit, Dwarf_Addr address,
			 Dwarf_Die *copy)
{
	struct copy_walk walk = { .visit = note_if_around, .address = address };
	Dwarf_Die split = { 0 };
	Dwarf_Addr bias;

	if (!debuginfo_load(binary, &bias))
		return false;
	walk.unit = dropped_in_unit(binary, unit, bias);
	dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	walk_children(&walk, split.cu ? &split : unit, false, 0);
	*copy = walk.innermost;
	return copy->cu;
}
