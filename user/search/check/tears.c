// SPDX-License-Identifier: GPL-2.0
#include "search/check/tears.h"

struct held {
	bool is_at_update;
	struct operand operand;
	uint64_t value;
};

static struct held *held_of(struct tears *tears, const struct thread *thread)
{
	tears->held = tears->held ?: array_new(struct held);
	return array_at(tears->held, struct held, thread->event.thread);
}

static bool read_value(const struct thread *thread, struct operand operand, uint64_t *value)
{
	*value = 0;
	return operand.size && memory_read(&thread->memory, operand.address, value,
					   MIN(operand.size, sizeof(*value)));
}

void tears_hold(void *context, struct symbol_cache *cache, const struct thread *thread)
{
	struct tears *tears = context;
	struct held *held = held_of(tears, thread);
	struct leads *leads = tears->leads;

	leads_visit(leads, cache, thread);
	for (const struct lead *lead = leads->at; lead < leads->at + leads->count; lead++) {
		if (!lead->is_update || !lead_has(lead, cache, thread))
			continue;
		held->operand = leads_operand(symbol_cache_get(cache, thread), thread);
		held->is_at_update = read_value(thread, held->operand, &held->value);
	}
}

void tears_resume(void *context, struct symbol_cache *cache, const struct thread *thread)
{
	struct tears *tears = context;
	struct held *held = held_of(tears, thread);
	struct leads *leads = tears->leads;
	uint64_t value;

	if (held->is_at_update && read_value(thread, held->operand, &value) &&
	    value != held->value) {
		for (struct lead *lead = leads->at; lead < leads->at + leads->count; lead++)
			lead->is_torn |= lead_has(lead, cache, thread);
	}
	held->is_at_update = false;
}
