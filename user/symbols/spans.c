// SPDX-License-Identifier: GPL-2.0
#include "symbols/spans.h"

/* Addresses are the file's. */

struct span {
	uint64_t start;
	const char *symbol;
	uint64_t symbol_start;
	bool is_known;
};

static void add_edges(GArray *edges, uint64_t start, uint64_t size)
{
	uint64_t both[] = { start, start + size };

	g_array_append_vals(edges, both, ARRAY_SIZE(both));
}

static int by_value(const void *a, const void *b)
{
	const uint64_t *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

/* In order, the first from 0. */
static GArray *cut_into_spans(const struct binary *binary)
{
	g_autoptr(GArray) edges = array_new(uint64_t);
	GArray *spans = array_new(struct span);
	GElf_Addr address;
	GElf_Shdr header;
	GElf_Sym symbol;

	add_edges(edges, 0, 0);
	for (int i = 1, count = dwfl_module_getsymtab(binary->module); i < count; i++) {
		if (dwfl_module_getsym_info(binary->module, i, &symbol, &address, NULL, NULL, NULL))
			add_edges(edges, address, symbol.st_size);
	}
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
		if (gelf_getshdr(section, &header))
			add_edges(edges, header.sh_addr, header.sh_size);
	}
	g_array_sort(edges, by_value);
	array_for_each(const uint64_t, edge, edges) {
		if (!spans->len || *edge != edge[-1])
			array_at(spans, struct span, spans->len)->start = *edge;
	}
	return spans;
}

static struct span *span_at(struct binary *binary, uint64_t address)
{
	size_t low = 0;

	if (!binary->spans)
		binary->spans = cut_into_spans(binary);
	for (size_t high = binary->spans->len; high - low > 1;) {
		size_t middle = low + (high - low) / 2;

		if (g_array_index(binary->spans, struct span, middle).start <= address)
			low = middle;
		else
			high = middle;
	}
	return &g_array_index(binary->spans, struct span, low);
}

struct place spans_place(const struct symbols *symbols, uint64_t pc)
{
	const struct mapped *file = symbols_file(symbols_module_at(symbols, pc));
	struct place place = { .pc = pc };
	struct span *span;

	if (!file || !file->binary)
		return symbols_place(symbols, pc);
	span = span_at(file->binary, pc - file->bias);
	if (!span->is_known) {
		place = symbols_place(symbols, pc);
		*span = (struct span){ span->start, place.symbol,
				       place.module_offset - place.offset, true };
	}
	place.module = file->path;
	place.module_offset = pc - file->bias;
	place.symbol = span->symbol;
	place.offset = span->symbol ? place.module_offset - span->symbol_start : 0;
	return place;
}
