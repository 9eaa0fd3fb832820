// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "trace.h"

char *trace_text(const GArray *trace)
{
	GString *text = g_string_new(NULL);

	trace_for_each(entry, trace) {
		g_string_append_printf(text, "%sT%u", text->len ? " " : "", entry->thread);
		if (entry->kind == TRACE_TIMEOUT)
			g_string_append_c(text, '!');
		else
			g_string_append_printf(text, "%c%" PRId64,
					       entry->kind == TRACE_RUN ? ':' : '=', entry->value);
	}
	return g_string_free(text, false);
}

char *trace_threads(const GArray *trace, enum trace_kind kind)
{
	GString *text = g_string_new(NULL);

	trace_for_each(entry, trace) {
		if (entry->kind == kind)
			g_string_append_printf(text, "%s%u", text->len ? " " : "", entry->thread);
	}
	return g_string_free(text, false);
}

unsigned int trace_count(const GArray *trace, enum trace_kind kind)
{
	unsigned int count = 0;

	trace_for_each(entry, trace)
		count += entry->kind == kind;
	return count;
}

unsigned int trace_preemptions(const GArray *trace)
{
	const struct trace_entry *last = NULL;
	unsigned int count = 0;

	trace_for_each(entry, trace) {
		if (entry->kind != TRACE_RUN)
			continue;
		count += last && last->is_cut && last->thread != entry->thread;
		last = entry;
	}
	return count;
}
