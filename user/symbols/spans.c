// SPDX-License-Identifier: GPL-2.0
/* Addresses are the file's. A span of no length is never found. */
#include "symbols/spans.h"

struct span {
	uint64_t start;
	const char *symbol;
	uint64_t symbol_start;
	bool is_known;
};

static void add_edges(GArray *spans, uint64_t start, uint64_t size)
{
	struct span edges[] = { { .start = start }, { .start = start + size } };

	g_array_append_vals(spans, edges, ARRAY_SIZE(edges));
}

static int by_start(const void *a, const void *b)
{
	const struct span *left = a, *right = b;

	return (left->start > right->start) - (left->start < right->start);
}

/* In order, the first from 0. */
static GArray *cut_into_spans(const struct binary *binary)
{
	GArray *spans = array_new(struct span);
	GElf_Addr address;
	GElf_Shdr header;
	GElf_Sym symbol;

	add_edges(spans, 0, 0);
	for (int i = 1, count = dwfl_module_getsymtab(binary->module); i < count; i++) {
		if (dwfl_module_getsym_info(binary->module, i, &symbol, &address, NULL, NULL, NULL))
			add_edges(spans, address, symbol.st_size);
	}
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
		if (gelf_getshdr(section, &header))
			add_edges(spans, header.sh_addr, header.sh_size);
	}
	g_array_sort(spans, by_start);
	return spans;
}

static struct span *span_at(struct binary *binary, uint64_t address)
{
	size_t low = 0;

	if (!binary->spans)
		binary->spans = cut_into_spans(binary);
	for (size_t high = binary->spans->len; high - low > 1;) {
		size_t middle = low + (high - low) / 2;

		*(g_array_index(binary->spans, struct span, middle).start <= address ? &low :
										       &high) =
			middle;
	}
	return &g_array_index(binary->spans, struct span, low);
}

struct place spans_place(const struct symbols *symbols, uint64_t pc)
{
	const struct mapped *file = symbols_file(symbols_module_at(symbols, pc));
	struct span *span = file && file->binary ? span_at(file->binary, pc - file->bias) : NULL;
	struct place place;

	if (span && span->is_known)
		return (struct place){ .pc = pc,
				       .module = file->path,
				       .module_offset = pc - file->bias,
				       .symbol = span->symbol,
				       .offset = span->symbol ?
							 pc - file->bias - span->symbol_start :
							 0 };
	place = symbols_place(symbols, pc);
	if (span)
		*span = (struct span){ span->start, place.symbol,
				       place.module_offset - place.offset, true };
	return place;
}
