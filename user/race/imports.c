// SPDX-License-Identifier: GPL-2.0
#include "race/imports.h"

/* Of the undefined function that @relocation binds, or NULL. */
static const char *name_of(Elf *elf, Elf_Scn *table, const GElf_Rela *relocation)
{
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!gelf_getshdr(table, &header) ||
	    !gelf_getsym(elf_getdata(table, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol) ||
	    symbol.st_shndx != SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
		return NULL;
	return elf_strptr(elf, header.sh_link, symbol.st_name);
}

static const char *find_in(const struct symbols *symbols, const struct mapped *file,
			   Elf_Scn *section, uint64_t entry)
{
	Elf *elf = file->binary->elf;
	GElf_Rela relocation;
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
		return NULL;
	for (int i = 0; gelf_getrela(elf_getdata(section, NULL), i, &relocation); i++) {
		const char *name = name_of(elf, elf_getscn(elf, header.sh_link), &relocation);
		uint64_t bound;

		if (name &&
		    memory_read(&symbols->memory, relocation.r_offset + file->bias, &bound,
				sizeof(bound)) &&
		    bound == entry)
			return name;
	}
	return NULL;
}

const char *imports_name(const struct symbols *symbols, uint64_t caller, uint64_t entry)
{
	const struct mapped *file = symbols_file(symbols_module_at(symbols, caller));
	const char *name = NULL;
	Elf_Scn *section = NULL;

	while (!name && file && file->binary && (section = elf_nextscn(file->binary->elf, section)))
		name = find_in(symbols, file, section, entry);
	return name;
}
