// SPDX-License-Identifier: GPL-2.0
#include "symbols/stack.h"
#include "symbols/unwind.h"

GArray *stack_of(struct symbols *symbols, const struct thread *thread)
{
	struct calls calls = unwind(symbols, thread);
	GArray *stack = array_new(struct frame);

	for (unsigned int i = 0; i < calls.count; i++)
		frames_add(stack, symbols, calls.pcs[i]);
	return stack;
}

const struct frame *stack_users_frame(const GArray *stack)
{
	array_for_each(const struct frame, frame, stack) {
		if (frame->is_users)
			return frame;
	}
	return NULL;
}

json_t *stack_as_json(const GArray *stack)
{
	json_t *list = json_array();

	array_for_each(const struct frame, frame, stack) {
		json_array_append_new(
			list, JSON_FIELDS({ "pc", json_address(frame->pc) },
					  { "function", json_text(frame->function) },
					  { "module", json_text(frame->module) },
					  { "file", json_text(frame->file) },
					  { "line", json_count_if(frame->file, frame->line) },
					  { "inlined", json_boolean(frame->is_inlined) },
					  { "user", json_boolean(frame->is_users) }));
	}
	return list;
}
