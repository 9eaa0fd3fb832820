// SPDX-License-Identifier: GPL-2.0
#include <gelf.h>

#include "symbols/starts.h"

#define GO_1_18_MAGIC 0xfffffff0
#define GO_1_20_MAGIC 0xfffffff1

struct function {
	uint64_t start, end;
};

/* Go has no unwinding tables, and keeps this one in a stripped file: pcHeader of its runtime. */
struct go_header {
	uint32_t magic;
	uint8_t padding[4];
	uint64_t nr_functions, nr_files, text;
	uint64_t other_tables[4];
	uint64_t functions; /* the offset of one more entry than there are functions */
};

struct go_entry {
	uint32_t start; /* from the text's */
	uint32_t details;
};

struct starts starts_open(Elf *elf)
{
	return (struct starts){ .elf = elf, .frames = dwarf_getcfi_elf(elf) };
}

void starts_close(struct starts *starts)
{
	if (starts->frames)
		dwarf_cfi_end(starts->frames);
	if (starts->functions)
		g_array_unref(starts->functions);
}

static void add_function(struct starts *starts, uint64_t start, uint64_t end)
{
	struct function function = { start, end };

	if (start < end)
		g_array_append_val(starts->functions, function);
}

static void add_symbols(struct starts *starts, Elf_Data *data)
{
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
			add_function(starts, symbol.st_value, symbol.st_value + symbol.st_size);
	}
}

/* Where the header's own address of the text is left to a relocation, it is the section's. */
static void add_go_table(struct starts *starts, const Elf_Data *data, uint64_t text)
{
	const char *table = data ? data->d_buf : NULL;
	struct go_header header;
	struct go_entry pair[2];

	if (!table || data->d_size < sizeof(header))
		return;
	memcpy(&header, table, sizeof(header));
	if ((header.magic != GO_1_18_MAGIC && header.magic != GO_1_20_MAGIC) ||
	    header.nr_functions >= less(data->d_size, header.functions) / sizeof(*pair))
		return;
	text = header.text ?: text;
	for (size_t i = 0; i < header.nr_functions; i++) {
		memcpy(pair, table + header.functions + i * sizeof(*pair), sizeof(pair));
		add_function(starts, text + pair[0].start, text + pair[1].start);
	}
	starts->has_go_table = true;
}

static int by_start(const void *a, const void *b)
{
	const struct function *first = a, *second = b;

	return (first->start > second->start) - (first->start < second->start);
}

static void list_functions(struct starts *starts)
{
	Elf_Data *go_table = NULL;
	Elf_Scn *section = NULL;
	uint64_t text = 0;
	GElf_Shdr header;
	size_t names = 0;

	starts->functions = array_new(struct function);
	elf_getshdrstrndx(starts->elf, &names);
	while ((section = elf_nextscn(starts->elf, section)) && gelf_getshdr(section, &header)) {
		const char *name = elf_strptr(starts->elf, names, header.sh_name) ?: "";

		if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
			add_symbols(starts, elf_getdata(section, NULL));
		else if (g_str_has_suffix(name, ".gopclntab"))
			go_table = elf_getdata(section, NULL);
		else if (!strcmp(name, ".text"))
			text = header.sh_addr;
	}
	add_go_table(starts, go_table, text);
	g_array_sort(starts->functions, by_start);
}

static int by_range(const void *address, const void *element)
{
	const struct function *function = element;

	return (*(const uint64_t *)address >= function->end) -
	       (*(const uint64_t *)address < function->start);
}

bool starts_find(struct starts *starts, uint64_t address, uint64_t *start)
{
	const struct function *function = NULL;
	Dwarf_Frame *frame;

	/* Each row of an unwinding table begins at an instruction. */
	if (starts->frames && !dwarf_cfi_addrframe(starts->frames, address, &frame)) {
		dwarf_frame_info(frame, start, NULL, NULL);
		free(frame);
		return true;
	}
	if (!starts->functions)
		list_functions(starts);
	if (starts->functions->len)
		function = bsearch(&address, starts->functions->data, starts->functions->len,
				   sizeof(*function), by_range);
	if (function)
		*start = function->start;
	return function;
}

bool starts_are_complete(const struct starts *starts)
{
	return starts->frames || starts->has_go_table;
}
