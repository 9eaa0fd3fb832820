// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>

#include "symbols/source/inlined.h"

#define MAX_DEPTH 4096

/* Several copies may begin at one address, each inside the last. */
struct copy_search {
	const char *name;
	Dwarf_Addr address;
	Dwarf_Die named, outermost;
};

static bool begins_at(Dwarf_Die *die, Dwarf_Addr address)
{
	Dwarf_Addr base, start, end;

	if (!dwarf_entrypc(die, &start))
		return start == address;
	return dwarf_ranges(die, 0, &base, &start, &end) > 0 && start == address;
}

/* A template's name has its arguments. */
static bool has_name(Dwarf_Die *die, unsigned int kind, const char *name)
{
	Dwarf_Attribute attribute;
	const char *own = dwarf_formstring(dwarf_attr_integrate(die, kind, &attribute));

	return own && g_str_has_prefix(own, name) && strchr("<", own[strlen(name)]);
}

static void visit(struct copy_search *search, Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	if ((tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine) ||
	    !begins_at(die, search->address))
		return;
	if (!search->outermost.cu)
		search->outermost = *die;
	if (has_name(die, DW_AT_name, search->name) ||
	    has_name(die, DW_AT_linkage_name, search->name))
		search->named = *die;
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded */
static void walk(struct copy_search *search, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	for (int end = dwarf_child(parent, &die); !end && !search->named.cu && depth < MAX_DEPTH;
	     end = dwarf_siblingof(&die, &die)) {
		visit(search, &die);
		walk(search, &die, depth + 1);
	}
}

bool inlined_ranges(const struct symbols *symbols, const char *name, uint64_t pc, GArray *ranges)
{
	struct copy_search search = { .name = name };
	Dwarf_Addr bias, base, start, end;
	Dwarf_Die *unit = symbols_unit_at(symbols, pc, &bias), *copy, split = { 0 };

	if (!unit)
		return false;
	search.address = pc - bias;
	dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	walk(&search, split.cu ? &split : unit, 0);
	copy = search.named.cu ? &search.named : &search.outermost;
	if (!copy->cu || dwarf_tag(copy) != DW_TAG_inlined_subroutine)
		return false;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(copy, at, &base, &start, &end)) > 0;)
		g_array_append_val(ranges, ((struct code_range){ start + bias, end + bias }));
	return true;
}
