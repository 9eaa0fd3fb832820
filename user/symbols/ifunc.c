// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "symbols/ifunc.h"
#include "symbols/lookup.h"

/* A section of relocations in one file. */
struct relocations {
	Elf *elf;
	uint64_t resolver; /* if the file is the IFUNC's own, or 0 */
	Elf_Scn *section;
	Elf_Scn *symbol_table;
};

/* Other files refer to it by name; its own may use the resolver's address (IRELATIVE). */
static bool refers_to(const struct relocations *table, const GElf_Rela *relocation,
		      const char *name)
{
	int index = (int)GELF_R_SYM(relocation->r_info);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!index)
		return table->resolver && (uint64_t)relocation->r_addend == table->resolver;
	return gelf_getshdr(table->symbol_table, &header) &&
	       gelf_getsym(elf_getdata(table->symbol_table, NULL), index, &symbol) &&
	       symbol_is(elf_strptr(table->elf, header.sh_link, symbol.st_name), name);
}

static void search_table(const struct relocations *table, const char *name, GArray *slots)
{
	Elf_Data *data = elf_getdata(table->section, NULL);
	GElf_Rela relocation;

	for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
		if (refers_to(table, &relocation, name))
			addresses_add(slots, relocation.r_offset);
	}
}

/* Where they are is the same for every process. What is in them is not. */
static const GArray *slots_in(const struct mapped *file, const struct ifunc *ifunc)
{
	struct relocations table = { .elf = file->binary->elf,
				     .resolver = file == ifunc->file ? ifunc->resolver : 0 };
	bool is_new;
	struct answer *answer = lookup_remembered(
		file->binary, g_strdup_printf("slots %" PRIx64 " %s", table.resolver, ifunc->name),
		&is_new);

	while (is_new && (table.section = elf_nextscn(table.elf, table.section))) {
		GElf_Shdr header;

		if (!gelf_getshdr(table.section, &header) || header.sh_type != SHT_RELA)
			continue;
		table.symbol_table = elf_getscn(table.elf, header.sh_link);
		search_table(&table, ifunc->name, answer->code);
	}
	return answer->code;
}

/* Until it is bound, a slot points into a PLT or at nothing. */
static bool is_bound(const struct ifunc *ifunc, uint64_t code)
{
	uint64_t address = code - ifunc->file->bias;
	const char *section = binary_code_section(ifunc->file->binary, address);

	return section && !strstr(section, "plt") && address != ifunc->resolver;
}

uint64_t ifunc_bound_code(const struct symbols *symbols, const struct ifunc *ifunc)
{
	for (const struct mapped *file = symbols->files; file; file = file->next) {
		const GArray *slots = file->binary ? slots_in(file, ifunc) : NULL;

		for (size_t i = 0; slots && i < slots->len; i++) {
			uint64_t code;

			if (memory_read(&symbols->memory,
					g_array_index(slots, uint64_t, i) + file->bias, &code,
					sizeof(code)) &&
			    is_bound(ifunc, code))
				return code;
		}
	}
	return 0;
}
