/* SPDX-License-Identifier: GPL-2.0 */
/* What has been worked out about the instructions that ran lately, in memory of a fixed size. */
#ifndef IBUDGET_COUNT_INSN_CACHE_H
#define IBUDGET_COUNT_INSN_CACHE_H

#include "arch/decode.h"
#include "symbols/symbols.h"

struct insn_notes {
	/* @place has only a pc if there are no symbols. */
	void *(*make)(void *context, const struct ibudget_record *record,
		      const struct instruction *instruction, const struct place *place);
	void (*drop)(void *note); /* may be NULL */
	void *context;
};

struct insn_cache {
	struct insn_notes notes;
	struct cached_insn *table;
};

void insn_cache_open(struct insn_cache *cache, struct insn_notes notes);
void insn_cache_close(struct insn_cache *cache);
/* The note for this code at this pc. It lasts until the next call. @symbols may be NULL. */
void *insn_cache_note(struct insn_cache *cache, const struct ibudget_record *record,
		      const struct symbols *symbols);

#endif
