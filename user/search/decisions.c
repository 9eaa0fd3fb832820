// SPDX-License-Identifier: GPL-2.0
#include "search/decisions.h"

int watch_index(const struct watch *watch, uint64_t pc)
{
	for (unsigned int i = 0; i < watch->count; i++) {
		if (watch->pcs[i] == pc)
			return (int)i;
	}
	return -1;
}

void decisions_add(struct decisions *decisions, unsigned int thread, struct switch_point point,
		   uint64_t count, size_t lines)
{
	struct slice *last = decisions->count ? &decisions->at[decisions->count - 1] : NULL;

	if (!last || last->thread != thread || point.kind == SWITCH_TIMEOUT ||
	    last->signal.number ||
	    (last->end.kind >= SWITCH_BLOCK && last->end.kind <= SWITCH_TIMEOUT)) {
		last = &decisions->at[decisions->count++];
		*last = (struct slice){ .thread = thread };
	}
	last->end = point;
	last->count += count;
	last->lines = lines;
}

GArray *decisions_copy(const struct decisions *decisions)
{
	return g_array_append_vals(array_new(struct slice), decisions->at, decisions->count);
}

bool decisions_preempts_at(const struct decisions *decisions, size_t index)
{
	const struct slice *slice = &decisions->at[index];

	while (++index < decisions->count && decisions->at[index].end.kind == SWITCH_TIMEOUT)
		;
	return (slice->end.kind >= SWITCH_SITE || slice->end.kind == SWITCH_NONE) &&
	       index < decisions->count && decisions->at[index].thread != slice->thread;
}

size_t decisions_signals(const struct decisions *decisions)
{
	size_t count = 0;

	for (size_t i = 0; i < decisions->count; i++)
		count += decisions->at[i].signal.number != 0;
	return count;
}

size_t decisions_timeouts(const struct decisions *decisions)
{
	size_t count = 0;

	for (size_t i = 0; i < decisions->count; i++)
		count += decisions->at[i].end.kind == SWITCH_TIMEOUT;
	return count;
}

size_t decisions_preemptions(const struct decisions *decisions)
{
	size_t count = 0;

	for (size_t i = 0; i < decisions->count; i++)
		count += decisions_preempts_at(decisions, i);
	return count;
}
