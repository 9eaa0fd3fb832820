// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "message.h"
#include "sites.h"

#define TABLE_BITS 16
#define GOLDEN_RATIO 0x9e3779b97f4a7c15

struct site {
	uint64_t pc;
	void *note; /* NULL in an empty slot */
	unsigned int version;
	uint8_t length;
	uint8_t code_size;
	uint8_t code[IBUDGET_CODE_SIZE];
};

void sites_open(struct sites *sites, struct site_notes notes)
{
	sites->notes = notes;
	sites->table = must(calloc(1 << TABLE_BITS, sizeof(*sites->table)));
}

static void drop(const struct sites *sites, const struct site *site)
{
	if (site->note && sites->notes.drop)
		sites->notes.drop(site->note);
}

void sites_close(struct sites *sites)
{
	for (size_t i = 0; sites->notes.drop && i < 1 << TABLE_BITS; i++)
		drop(sites, &sites->table[i]);
	free(sites->table);
}

void *sites_note(struct sites *sites, const struct ibudget_record *record, struct space *space)
{
	unsigned int version = space ? space_version(space) : 0;
	/* Neighbours stay neighbours, but one pc of two processes takes two slots. */
	uint64_t scatter = ((record->pc >> TABLE_BITS) + version) * GOLDEN_RATIO >> 32;
	struct site *site = &sites->table[(record->pc + scatter) % (1 << TABLE_BITS)];
	struct place place = { .pc = record->pc };
	struct instruction instruction;

	if (site->note && site->pc == record->pc && site->version == version &&
	    site->code_size == record->code_size && !memcmp(site->code, record->code, site->length))
		return site->note;

	drop(sites, site);
	instruction = arch_decode(record->code, record->code_size);
	if (space)
		place = space_place(space, record->pc);
	*site = (struct site){
		.pc = record->pc,
		.note = sites->notes.make(sites->notes.context, record, &instruction, &place),
		.version = version,
		.length = instruction.length,
		.code_size = record->code_size,
	};
	memcpy(site->code, record->code, sizeof(site->code));
	return site->note;
}
