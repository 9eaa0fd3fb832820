// SPDX-License-Identifier: GPL-2.0
#include "world/entries.h"

#define CHUNK (64UL << 10)

static unsigned int stream_of(const struct thread *thread)
{
	return STREAM_THREADS + thread->event.thread;
}

static void put_span(struct journal *journal, const struct call *call, const struct span *span)
{
	uint32_t length = span->size;
	char chunk[CHUNK];

	journal_put(journal, stream_of(call->thread), &length, sizeof(length));
	for (size_t done = 0, piece; done < length; done += piece) {
		piece = MIN(length - done, CHUNK);
		if (!call_take(call, span->address + done, chunk, piece))
			memset(chunk, 0, piece);
		journal_put(journal, stream_of(call->thread), chunk, piece);
	}
}

bool entry_put(struct journal *journal, const struct call *call, struct entry entry,
	       const char *name, const GArray *spans)
{
	uint64_t size = sizeof(entry) + (name ? sizeof(uint32_t) + strlen(name) : 0);

	entry.flags |= name ? ENTRY_NAMED : 0;
	entry.nr_pieces = spans ? MIN(spans->len, UINT16_MAX) : 0;
	for (size_t i = 0; i < entry.nr_pieces; i++)
		size += sizeof(uint32_t) + g_array_index(spans, struct span, i).size;
	if (!journal_reserve(journal, size))
		return false;
	journal_put(journal, stream_of(call->thread), &entry, sizeof(entry));
	if (name)
		journal_put_text(journal, stream_of(call->thread), name);
	for (size_t i = 0; i < entry.nr_pieces; i++)
		put_span(journal, call, &g_array_index(spans, struct span, i));
	return true;
}

bool entry_get(struct journal *journal, const struct thread *thread, struct entry *entry,
	       char **name)
{
	*name = NULL;
	if (!journal_get(journal, stream_of(thread), entry, sizeof(*entry)))
		return false;
	if (entry->flags & ENTRY_NAMED)
		*name = journal_get_text(journal, stream_of(thread));
	return true;
}

bool entry_store(struct journal *journal, const struct call *call, const struct entry *entry,
		 const GArray *spans)
{
	unsigned int stream = stream_of(call->thread);
	bool fits = true;
	char chunk[CHUNK];
	uint32_t length;

	for (size_t i = 0;
	     i < entry->nr_pieces && journal_get(journal, stream, &length, sizeof(length)); i++) {
		const struct span *span =
			spans && i < spans->len ? &g_array_index(spans, struct span, i) : NULL;

		fits = fits && (!spans || !length || (span && length <= span->size));
		for (size_t done = 0, piece; done < length; done += piece) {
			piece = MIN(length - done, CHUNK);
			if (!journal_get(journal, stream, chunk, piece))
				return false;
			fits = fits &&
			       (!span || call_store(call, span->address + done, chunk, piece));
		}
	}
	return fits;
}
