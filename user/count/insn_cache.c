// SPDX-License-Identifier: GPL-2.0
#include "count/insn_cache.h"
#include "symbols/spans.h"

#define TABLE_BITS 16
#define GOLDEN_RATIO 0x9e3779b97f4a7c15

struct cached_insn {
	uint64_t pc;
	void *note; /* NULL in an empty slot */
	unsigned int version;
	uint8_t length;
	uint8_t code_size;
	uint8_t code[IBUDGET_CODE_SIZE];
};

void insn_cache_open(struct insn_cache *cache, struct insn_notes notes)
{
	cache->notes = notes;
	cache->table = g_new0(struct cached_insn, 1 << TABLE_BITS);
}

static void drop(const struct insn_cache *cache, const struct cached_insn *insn)
{
	if (insn->note && cache->notes.drop)
		cache->notes.drop(insn->note);
}

void insn_cache_close(struct insn_cache *cache)
{
	for (size_t i = 0; cache->notes.drop && i < 1 << TABLE_BITS; i++)
		drop(cache, &cache->table[i]);
	g_free(cache->table);
}

void *insn_cache_note(struct insn_cache *cache, const struct ibudget_record *record,
		      const struct symbols *symbols)
{
	unsigned int version = symbols ? symbols->version : 0;
	/* Neighbours stay neighbours, but one pc of two processes takes two slots. */
	uint64_t scatter = ((record->pc >> TABLE_BITS) + version) * GOLDEN_RATIO >> 32;
	struct cached_insn *insn = &cache->table[(record->pc + scatter) % (1 << TABLE_BITS)];
	struct place place = { .pc = record->pc };
	struct instruction instruction;

	if (insn->note && insn->pc == record->pc && insn->version == version &&
	    insn->code_size == record->code_size && !memcmp(insn->code, record->code, insn->length))
		return insn->note;

	drop(cache, insn);
	instruction = arch_decode(record->code, record->code_size);
	if (symbols)
		place = spans_place(symbols, record->pc);
	*insn = (struct cached_insn){
		.pc = record->pc,
		.note = cache->notes.make(cache->notes.context, record, &instruction, &place),
		.version = version,
		.length = instruction.length,
		.code_size = record->code_size,
	};
	memcpy(insn->code, record->code, sizeof(insn->code));
	return insn->note;
}
